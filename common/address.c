#include "common/address.h"

#include <stdio.h>
#include <string.h>

#include "common/quantity.h"
#include "common/text.h"

static const char host_characters[] = ALPHANUMERIC ".-_:%*";

bool address_split(const char *text, struct address *address, const char **rest,
                   struct error *error) {
    bool bracketed = text[0] == '[';
    bool bare_ipv6 = !bracketed && strchr(text, ':') != strrchr(text, ':');
    const char *host = text + bracketed;
    size_t length = bare_ipv6 ? strlen(host) : strcspn(host, bracketed ? "]" : ":");
    bool closed = bracketed && host[length] == ']';
    const char *after = host + length + closed;

    if (length == 0 || length >= sizeof address->host || strspn(host, host_characters) < length ||
        bracketed != closed || (*after && *after != ':'))
        return fail(error, ERROR_INVALID, "'%s' is not an address such as node1 or 10.0.0.5:7000",
                    text);
    memcpy(address->host, host, length);
    address->host[length] = '\0';
    *rest = *after ? after + 1 : NULL;
    return true;
}

bool address_parse(const char *text, struct address *address, struct error *error) {
    const char *rest = NULL;
    uint64_t port = 0;
    if (!address_split(text, address, &rest, error))
        return false;
    if (rest && !quantity_parse_count(rest, UINT16_MAX, &port, NULL))
        return fail(error, ERROR_INVALID, "the port in '%s' is not a number up to 65535", text);
    address->port = (uint16_t)port;
    return true;
}

struct address_text address_format(const struct address *address) {
    struct address_text result;
    snprintf(result.text, sizeof result.text, strchr(address->host, ':') ? "[%s]:%u" : "%s:%u",
             address->host, address->port);
    return result;
}
