/* Who is at the other end of a TCP connection.
 *
 * Machines are shared, so coming from loopback proves nothing. The kernel can say who owns the
 * connecting socket, and whenever it does not, the peer is nobody that we trust. */
#pragma once

#include <netinet/in.h>

#include "common/error.h"

union socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

enum peer_kind {
    PEER_STRANGER, /* another user of this machine, or someone who could not be identified */
    PEER_OWN_USER,
    PEER_REMOTE, /* on another machine, where only the address means anything */
};

/* Takes an accepted socket, and never blocks. For a stranger, `error` says why. An IPv4 address
 * comes back as such, even from an IPv6 socket. */
enum peer_kind peer_identify(int connection, union socket_address *address, struct error *error);

/* The user behind a peer on this machine. ERROR_DENIED if that closed its socket too soon to tell.
 */
bool peer_find_owner(int connection, uid_t *owner, struct error *error);

bool peer_is_loopback(const union socket_address *address);

/* A non-blocking listener on 127.0.0.1; or -1, with errno. A *port of 0 is set to a free one. */
int peer_listen_on_loopback(uint16_t *port);
