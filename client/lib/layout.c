#include "client/lib/layout.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/macros.h"
#include "proto/model/limits.h"

/* Something that is sent. Keys are compared, and names are not, because "../here/x" is "x". */
struct placement {
    const char *source;
    const char *key; /* its name as a tidy path from the root, were the task in its own directory */
    size_t length;   /* of the key */
};

enum overlap {
    OVERLAP_NONE,
    OVERLAP_HOLDS, /* the outer one brings the inner with it */
    OVERLAP_CLASH,
};

static bool is_same_file(const char *one, const char *other) {
    struct stat first;
    struct stat second;
    return stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* A link is sent as a link, and on the agent it may lead nowhere. */
static bool is_reached_by_link(const char *outer, const char *inner) {
    char real_outer[PATH_MAX];
    char real_inner[PATH_MAX];
    return !realpath(outer, real_outer) || !realpath(inner, real_inner) ||
           !cargo_path_within(real_inner, real_outer);
}

static enum overlap find_overlap(const struct placement *outer, const struct placement *inner) {
    const char *rest = cargo_path_within(inner->key, outer->key);
    char there[PATH_MAX];
    if (!rest || (rest[0] && !file_join(there, outer->source, rest, NULL)))
        return OVERLAP_NONE;
    if (is_same_file(rest[0] ? there : outer->source, inner->source))
        return rest[0] && is_reached_by_link(outer->source, there) ? OVERLAP_NONE : OVERLAP_HOLDS;
    struct stat status;
    return rest[0] && lstat(there, &status) != 0 && errno == ENOENT ? OVERLAP_NONE : OVERLAP_CLASH;
}

/* Every pair is tried, and this rules out nearly all of them at a glance. */
static bool may_overlap(const struct placement *one, const struct placement *other) {
    size_t shorter = MIN(one->length, other->length);
    return shorter == 0 || one->key[shorter - 1] == other->key[shorter - 1];
}

/* Sets *held if something that is already sent brings it along. */
static bool check_overlaps(const struct layout *layout, const struct placement *added,
                           const char *name, bool *held, struct error *error) {
    for (; layout; layout = layout->base) {
        for (size_t i = 0; i < BUFFER_COUNT(&layout->placements, struct placement *); i++) {
            const struct placement *other =
                BUFFER_ITEMS(&layout->placements, struct placement *)[i];
            if (!may_overlap(other, added))
                continue;
            enum overlap overlap = find_overlap(other, added);
            if (overlap == OVERLAP_CLASH || find_overlap(added, other) == OVERLAP_CLASH)
                return fail(
                    error, ERROR_INVALID,
                    "%.180s and %.180s cannot both be sent: they would collide at %.100s in "
                    "the task's folder",
                    other->source, added->source, name[0] ? name : ".");
            *held |= overlap == OVERLAP_HOLDS;
        }
    }
    return true;
}

static bool remember(struct layout *layout, const struct placement *added, struct error *error) {
    if (BUFFER_COUNT(&layout->placements, struct placement *) == LIMIT_PARCELS)
        return fail(error, ERROR_LIMIT, "at most %d paths can be sent (send their folder)",
                    LIMIT_PARCELS);
    struct placement *copy = malloc(sizeof *copy + strlen(added->source) + strlen(added->key) + 2);
    if (!copy ||
        !buffer_append(&layout->placements, (const void *)&copy, sizeof(struct placement *))) {
        free(copy);
        return fail_memory(error);
    }
    char *source = (char *)(copy + 1);
    char *key = stpcpy(source, added->source) + 1;
    stpcpy(key, added->key);
    *copy = (struct placement){source, key, added->length};
    return true;
}

struct spelling {
    char source[PATH_MAX];
    char tidy[PATH_MAX];
    char key[PATH_MAX];
    const char *name; /* within `tidy` */
};

static bool spell(struct spelling *spelling, const char *directory, const char *path,
                  struct error *error) {
    spelling->name = spelling->tidy;
    if (!path[0])
        return fail(error, ERROR_INVALID, "the path of a file to send is empty");
    if (snprintf(spelling->tidy, PATH_MAX, "%s", path) >= PATH_MAX)
        return fail(error, ERROR_LIMIT, "the path %.200s... is too long", path);
    bool is_absolute = path[0] == '/';
    while (strncmp(path, "./", 2) == 0)
        path += 1 + strspn(path + 1, "/");
    cargo_path_tidy(spelling->tidy);
    const char *slash = is_absolute ? strrchr(spelling->tidy, '/') : NULL;
    if (slash)
        spelling->name = slash + 1;
    if (is_absolute && (!spelling->name[0] || strcmp(spelling->name, "..") == 0))
        return fail(error, ERROR_INVALID, "the root folder cannot be sent");
    if (!file_join(spelling->source, is_absolute ? "" : directory, path + is_absolute, error) ||
        !file_join(spelling->key, directory, spelling->name, error))
        return false;
    cargo_path_tidy(spelling->key);
    return true;
}

bool layout_add(struct layout *layout, struct stock *stock, const char *directory, const char *path,
                struct error *error) {
    struct spelling spelling;
    if (!spell(&spelling, directory, path, error))
        return false;
    if (access(spelling.source, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR))
        return fail(error, ERROR_NOT_FOUND, "there is no file or folder %s to send",
                    spelling.source);
    struct placement added = {spelling.source, spelling.key, strlen(spelling.key)};
    bool held = false;
    return check_overlaps(layout, &added, spelling.name, &held, error) &&
           (held || (remember(layout, &added, error) &&
                     manifest_add(&layout->manifest, stock, added.source, spelling.name, error)));
}

/* Whether something that was sent from elsewhere is at this key. */
static bool provides(const struct layout *layout, const char *key) {
    for (size_t i = 0; i < BUFFER_COUNT(&layout->placements, struct placement *); i++) {
        const struct placement *other = BUFFER_ITEMS(&layout->placements, struct placement *)[i];
        const char *rest = cargo_path_within(key, other->key);
        char there[PATH_MAX];
        if (rest &&
            (!rest[0] || (file_join(there, other->source, rest, NULL) && access(there, F_OK) == 0)))
            return true;
    }
    return layout->base && provides(layout->base, key);
}

bool layout_add_program(struct layout *layout, struct stock *stock, const char *directory,
                        const char *program, struct error *error) {
    struct spelling spelling;
    if (program[0] == '/' || !strchr(program, '/'))
        return true;
    if (!spell(&spelling, directory, program, error))
        return false;
    return (access(spelling.source, F_OK) != 0 && provides(layout, spelling.key)) ||
           layout_add(layout, stock, directory, program, error);
}

void layout_free(struct layout *layout) {
    buffer_free_pointers(&layout->placements);
    manifest_free(&layout->manifest);
}
