/* Preloaded, makes ZeroMQ messages that would arrive together arrive one by one. */
#include <dlfcn.h>
#include <stddef.h>
#include <unistd.h>

int zmq_send(void *socket, const void *bytes, size_t size, int flags) {
    __typeof__(zmq_send) *send = dlsym(RTLD_NEXT, "zmq_send");
    usleep(20000);
    return send(socket, bytes, size, flags);
}
