#include "agent/keeper/estate.h"

#include <libgen.h>
#include <stdlib.h>

#include "common/file.h"
#include "common/memory.h"

void estate_note(struct estate *estate, const Keeper__Start *start) {
    if (start->private_folder)
        must_replace(&estate->private_folder, start->private_folder);
    must_replace(&estate->gang_folder, start->rank ? start->rank->folder : NULL);
}

void estate_settle(const struct estate *estate, const struct attempt *attempt) {
    capture_remove_spools(&attempt->capture);
    const char *folders[] = {attempt->custody.inquest.dump, estate->private_folder,
                             estate->gang_folder};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (folders[i] && folders[i][0])
            file_remove_tree(folders[i]);
}

void estate_free(struct estate *estate, bool agent_is_dead) {
    if (estate->private_folder && agent_is_dead)
        file_remove_tree(dirname(estate->private_folder));
    free(estate->private_folder);
    free(estate->gang_folder);
}
