#include "common/peer.h"

#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/file.h"

static void unmap(union socket_address *address) {
    if (address->any.sa_family != AF_INET6 || !IN6_IS_ADDR_V4MAPPED(&address->v6.sin6_addr))
        return;
    address->v4 = (struct sockaddr_in){.sin_family = AF_INET,
                                       .sin_port = address->v6.sin6_port,
                                       .sin_addr.s_addr = address->v6.sin6_addr.s6_addr32[3]};
}

bool peer_is_loopback(const union socket_address *address) {
    if (address->any.sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
    return ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

/* The kernel refuses to bind an address that is not this machine's. */
static bool is_remote(union socket_address address) {
    address.v4.sin_port = 0; /* both families keep it here */
    int probe = socket(address.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool remote = !peer_is_loopback(&address) && probe >= 0 &&
                  bind(probe, &address.any, sizeof address) != 0 && errno == EADDRNOTAVAIL;
    file_close(&probe);
    return remote;
}

static struct inet_diag_sockid socket_id(const union socket_address *from,
                                         const union socket_address *to) {
    struct inet_diag_sockid id = {.idiag_sport = from->v4.sin_port,
                                  .idiag_dport = to->v4.sin_port,
                                  .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}};
    if (from->any.sa_family == AF_INET6) {
        memcpy(id.idiag_src, &from->v6.sin6_addr, sizeof id.idiag_src);
        memcpy(id.idiag_dst, &to->v6.sin6_addr, sizeof id.idiag_dst);
        id.idiag_if = from->v6.sin6_scope_id;
    } else {
        id.idiag_src[0] = from->v4.sin_addr.s_addr;
        id.idiag_dst[0] = to->v4.sin_addr.s_addr;
    }
    return id;
}

/* Sets errno. The kernel answers while it takes the question, so there is nothing to wait for. */
static bool look_up(sa_family_t family, struct inet_diag_sockid id, struct inet_diag_msg *found) {
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } question = {
        {.nlmsg_len = sizeof question,
         .nlmsg_type = SOCK_DIAG_BY_FAMILY,
         .nlmsg_flags = NLM_F_REQUEST},
        {.sdiag_family = family, .sdiag_protocol = IPPROTO_TCP, .idiag_states = ~0U, .id = id},
    };
    struct {
        struct nlmsghdr header;
        union {
            struct inet_diag_msg socket;
            struct nlmsgerr failure;
        };
    } answer = {0};

    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    bool answered = kernel >= 0 && send(kernel, &question, sizeof question, 0) >= 0 &&
                    recv(kernel, &answer, sizeof answer, MSG_DONTWAIT) >= 0;
    file_close(&kernel);
    if (answered && answer.header.nlmsg_type == NLMSG_ERROR)
        errno = -answer.failure.error;
    *found = answer.socket;
    return answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
}

static bool find_owner(const union socket_address *peer, const union socket_address *self,
                       uid_t *owner, struct error *error) {
    struct inet_diag_sockid id = socket_id(peer, self);
    struct inet_diag_msg found;
    if (!look_up(peer->any.sa_family, id, &found))
        return fail_errno(error, "cannot tell which user connected, which takes the kernel's "
                                 "tcp_diag module");
    /* A socket that its owner has closed shows as root's, though what it sent can still be read.
     * And where nothing matches exactly, the kernel answers with a listener on that port. */
    if (found.idiag_state != TCP_ESTABLISHED || found.idiag_inode == 0 ||
        found.id.idiag_sport != id.idiag_sport || found.id.idiag_dport != id.idiag_dport)
        return fail(error, ERROR_DENIED, "the connection closed before its user was known");
    *owner = found.idiag_uid;
    return true;
}

static bool find_ends(int connection, union socket_address *peer, union socket_address *self,
                      struct error *error) {
    *peer = *self = (union socket_address){0};
    if (getpeername(connection, &peer->any, &(socklen_t){sizeof *peer}) != 0 ||
        getsockname(connection, &self->any, &(socklen_t){sizeof *self}) != 0)
        return fail_errno(error, "cannot tell who connected");
    unmap(peer);
    unmap(self);
    return true;
}

bool peer_find_owner(int connection, uid_t *owner, struct error *error) {
    union socket_address peer;
    union socket_address self;
    return find_ends(connection, &peer, &self, error) && find_owner(&peer, &self, owner, error);
}

enum peer_kind peer_identify(int connection, union socket_address *address, struct error *error) {
    union socket_address self;
    uid_t owner = (uid_t)-1;
    if (!find_ends(connection, address, &self, error))
        return PEER_STRANGER;
    if (is_remote(*address))
        return PEER_REMOTE;
    if (!find_owner(address, &self, &owner, error))
        return PEER_STRANGER;
    if (owner == geteuid())
        return PEER_OWN_USER;
    fail(error, ERROR_DENIED, "this port belongs to another user than uid %u", owner);
    return PEER_STRANGER;
}

int peer_listen_on_loopback(uint16_t *port) {
    union socket_address address = {.v4 = {.sin_family = AF_INET,
                                           .sin_port = htons(*port),
                                           .sin_addr = {htonl(INADDR_LOOPBACK)}}};
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener >= 0 &&
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, &address.any, sizeof address.v4) == 0 && listen(listener, SOMAXCONN) == 0 &&
        getsockname(listener, &address.any, &(socklen_t){sizeof address}) == 0)
        *port = ntohs(address.v4.sin_port);
    else
        file_close(&listener);
    return listener;
}
