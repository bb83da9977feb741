/* Made setuid, it takes on its owner's identity for good, as sudo does, so whoever started it may
 * not signal it. It then adds its pid to the file `pids`, and sleeps. */
#define _GNU_SOURCE
#include <stdio.h>
#include <unistd.h>

int main(void) {
    uid_t owner = geteuid();
    if (seteuid(getuid()) != 0)
        return 1;
    FILE *pids = fopen("pids", "a");
    if (!pids || seteuid(owner) != 0 || setresuid(owner, owner, owner) != 0)
        return 1;
    fprintf(pids, "%d\n", getpid());
    fclose(pids);
    sleep(300);
    return 0;
}
