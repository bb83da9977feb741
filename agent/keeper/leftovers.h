/* Telling a user which processes outlived their task. */
#pragma once

struct leftovers {
    unsigned count;
    char warning[512];
};

/* Counts the keeper's living descendants that it may kill, and words a warning that they are being
 * ended. */
void leftovers_find(struct leftovers *leftovers);

/* Likewise for those that it may not kill, which are being left to run. */
void leftovers_find_survivors(struct leftovers *survivors);
