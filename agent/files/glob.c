#include "agent/files/glob.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/memory.h"

struct search {
    char path[PATH_MAX];
    size_t start; /* of the part that the pattern spells */
    size_t most;
    size_t *count;
    struct buffer *matches;
};

static bool is_wild(const char *step) {
    for (; *step; step += 1 + (step[0] == '\\' && step[1]))
        if (strchr("*?[", *step))
            return true;
    return false;
}

static void unescape(char *step) {
    char *end = step;
    for (; *step; step++) {
        step += step[0] == '\\' && step[1];
        *end++ = *step;
    }
    *end = '\0';
}

static bool match(struct search *search, const char *pattern);

/* Goes on with `rest` after adding the name to the path, with a slash if it has to be a folder. */
static bool match_under(struct search *search, const char *name, bool is_folder, const char *rest) {
    size_t length = strlen(search->path);
    size_t room = sizeof search->path - length;
    bool fits =
        (size_t)snprintf(search->path + length, room, "%s%s", name, is_folder ? "/" : "") < room;
    bool going = !fits || match(search, rest);
    search->path[length] = '\0';
    return going;
}

static bool is_plain_folder(const struct search *search, const char *name) {
    char *path = must_format("%s%s", search->path, name);
    struct stat status;
    bool is = lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
    free(path);
    return is;
}

/* With `deep`, the step is "**", which follows no link, and `rest` starts with it. */
static bool match_children(struct search *search, const char *step, bool deep, bool is_folder,
                           const char *rest) {
    struct dirent **children = NULL;
    int count = scandir(search->path, &children, NULL, NULL);
    bool going = true;
    for (int i = 0; i < count; i++) {
        const char *name = children[i]->d_name;
        if (going && strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
            fnmatch(step, name, FNM_PERIOD) == 0 && (!deep || is_plain_folder(search, name)))
            going = match_under(search, name, is_folder, rest);
        free(children[i]);
    }
    free((void *)children);
    return going;
}

static bool match(struct search *search, const char *pattern) {
    struct stat status;
    if (!pattern[0]) {
        if (lstat(search->path, &status) != 0)
            return true;
        const char *found = search->path + search->start;
        MUST(buffer_append_string(search->matches, found));
        return ++*search->count <= search->most;
    }
    size_t length = strcspn(pattern, "/");
    bool is_folder = pattern[length] == '/';
    const char *rest = pattern + length + strspn(pattern + length, "/");
    char *step = must_format("%.*s", (int)length, pattern);
    bool going;
    if (strcmp(step, "**") == 0 && rest[0]) {
        going = match(search, rest) && match_children(search, step, true, true, pattern);
    } else if (is_wild(step)) {
        going = match_children(search, step, false, is_folder, rest);
    } else {
        unescape(step);
        going = match_under(search, step, is_folder, rest);
    }
    free(step);
    return going;
}

bool glob_find(const char *directory, const char *pattern, size_t most, size_t *count,
               struct buffer *matches) {
    struct search search = {.most = most, .count = count, .matches = matches};
    if (pattern[0] != '/')
        snprintf(search.path, sizeof search.path, "%s/", directory);
    search.start = strlen(search.path);
    return !pattern[0] || match(&search, pattern);
}
