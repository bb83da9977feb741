/* The task of print_debugging.c: it prints, never flushes, and divides by zero. */
#include <stdio.h>

static int share(int sweets, int people) {
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero) */
    return sweets / people;
}

int main(void) {
    for (int people = 3; people >= 0; people--) {
        printf("sharing 12 among %d\n", people);
        printf("each gets %d\n", share(12, people));
    }
    return 0;
}
