/* Makes the file "spinning", and spins until the file that its second argument names is there. The
 * first says whether in `even` or in `odd`. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static void even(void) {
    for (volatile int i = 0; i < 1000000; i++)
        continue;
}

static void odd(void) {
    for (volatile int i = 0; i < 1000000; i++)
        continue;
}

int main(int count, char **arguments) {
    if (count != 3)
        return 2;
    close(creat("spinning", 0600));
    while (access(arguments[2], F_OK) < 0)
        (strtol(arguments[1], NULL, 10) % 2 ? odd : even)();
    return 0;
}
