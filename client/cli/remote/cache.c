#include "client/cli/remote/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/quantity.h"
#include "common/stamp.h"

#define DEFAULT_LIMIT (4 * GIB)
#define DRAFT ".draft"
#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

enum {
    NAMESAKE_LIMIT = 100,
};

static bool locate(char folder[PATH_MAX], struct error *error) {
    const char *base = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (base && *base == '/')
        return file_join(folder, base, "halter", error);
    return home && *home ? file_join(folder, home, ".cache/halter", error)
                         : fail(error, ERROR_NOT_FOUND, "there is no home folder");
}

bool cache_locate_tree(const char *name, char path[PATH_MAX], struct error *error) {
    char folder[PATH_MAX];
    char trees[PATH_MAX];
    return locate(folder, error) && file_join(trees, folder, "tasks", error) &&
           file_join(path, trees, name, error);
}

/* ---- Trees. Each has a lock file beside it, since NFS cannot lock a folder. */

#define LOCK_SUFFIX ".lock"

/* Its holder removes a lock file before letting go, so one that has no name any more is no lock. */
static int lock_tree(const char *tree) {
    char *path = must_format("%s" LOCK_SUFFIX, tree);
    int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    struct stat status;
    if (lock >= 0 && (flock(lock, LOCK_EX | LOCK_NB) != 0 || fstat(lock, &status) != 0)) {
        file_close(&lock);
    } else if (lock >= 0 && status.st_nlink == 0) {
        file_close(&lock);
        errno = EWOULDBLOCK;
    }
    free(path);
    return lock;
}

static void remove_tree(const char *tree, int *lock) {
    char *path = must_format("%s" LOCK_SUFFIX, tree);
    if (*lock >= 0 && file_remove_tree(tree))
        unlink(path);
    file_close(lock);
    free(path);
}

static void sweep_trees(const char *trees) {
    DIR *listing = opendir(trees);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *suffix = strrchr(entry->d_name, '.');
        if (!suffix || strcmp(suffix, LOCK_SUFFIX) != 0 || entry->d_name[0] == '.')
            continue;
        char *tree = must_format("%s/%.*s", trees, (int)(suffix - entry->d_name), entry->d_name);
        remove_tree(tree, &(int){lock_tree(tree)});
        free(tree);
    }
    if (listing)
        closedir(listing);
}

static bool open_tree(struct cache *cache, const char *trees, const char *name,
                      struct error *error) {
    for (unsigned count = 1; cache->lock < 0; count++) {
        char *unique = count == 1 ? must_copy(name) : must_format("%s-%u", name, count);
        bool fits = file_join(cache->tree, trees, unique, error);
        free(unique);
        if (!fits)
            return false;
        if ((cache->lock = lock_tree(cache->tree)) < 0 &&
            (errno != EWOULDBLOCK || count == NAMESAKE_LIMIT))
            return fail_errno(error, "cannot lock %s", cache->tree);
    }
    return (file_remove_tree(cache->tree) && mkdir(cache->tree, 0700) == 0 &&
            (cache->root = open(cache->tree, FOLDER_FLAGS)) >= 0) ||
           fail_errno(error, "cannot make %s", cache->tree);
}

static bool read_limit(uint64_t *limit, struct error *error) {
    const char *text = getenv("HALTER_CACHE_SIZE");
    *limit = DEFAULT_LIMIT;
    return !text || !*text || quantity_parse_size(text, limit, error) ||
           fail(error, ERROR_INVALID, "HALTER_CACHE_SIZE: %s", error->message);
}

bool cache_open(struct cache *cache, const char *name, struct error *error) {
    *cache = (struct cache){.files = -1, .root = -1, .lock = -1};
    char files[PATH_MAX];
    char trees[PATH_MAX];
    if (!read_limit(&cache->limit, error) || !locate(cache->folder, error) ||
        !file_join(files, cache->folder, "files", error) || !file_make_folder(files, error) ||
        !file_join(trees, cache->folder, "tasks", error) || !file_make_folder(trees, error))
        return false;
    sweep_trees(trees);
    if (((cache->files = open(files, FOLDER_FLAGS)) >= 0 ||
         fail_errno(error, "cannot open %s", files)) &&
        open_tree(cache, trees, name, error))
        return true;
    cache_close(cache);
    return false;
}

/* ---- Eviction. A file's access time is set whenever it is used. */

struct kept {
    struct stamp name;
    int64_t used;
    uint64_t size;
};

static int compare_use(const void *first, const void *second) {
    int64_t difference = ((const struct kept *)first)->used - ((const struct kept *)second)->used;
    return ASCENDING(difference, 0);
}

static uint64_t list_kept(const struct cache *cache, struct buffer *list) {
    uint64_t total = 0;
    DIR *listing = fdopendir(openat(cache->files, ".", FOLDER_FLAGS));
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        struct stat status;
        if (!stamp_is_valid(entry->d_name) || fstatat(cache->files, entry->d_name, &status, 0) != 0)
            continue;
        struct kept kept = {.used = status.st_atim.tv_sec * SECOND + status.st_atim.tv_nsec / 1000,
                            .size = (uint64_t)status.st_size};
        memcpy(kept.name.text, entry->d_name, strlen(entry->d_name));
        MUST(buffer_append(list, &kept, sizeof kept));
        total += kept.size;
    }
    if (listing)
        closedir(listing);
    return total;
}

static void evict(const struct cache *cache) {
    struct buffer list = {0};
    uint64_t total = list_kept(cache, &list);
    struct kept *kept = BUFFER_ITEMS(&list, struct kept);
    if (total > cache->limit)
        qsort(kept, BUFFER_COUNT(&list, struct kept), sizeof *kept, compare_use);
    for (; total > cache->limit; total -= kept++->size)
        unlinkat(cache->files, kept->name.text, 0);
    buffer_free(&list);
}

void cache_close(struct cache *cache) {
    if (cache->has_grown)
        evict(cache);
    file_close(&cache->files);
    file_close(&cache->root);
    remove_tree(cache->tree, &cache->lock);
}

/* ---- Placing */

/* A place in the tree: an open folder, and a name in it. */
struct place {
    int folder;
    const char *name;
};

/* If it `makes`, it makes every folder on the way, since gdb will follow the path as it stands,
 * `..` and all. */
static struct place reach(const struct cache *cache, const char *path, bool makes) {
    const char *last = strrchr(path, '/');
    struct place place = {openat(cache->root, ".", FOLDER_FLAGS), last ? last + 1 : path};
    char *steps =
        *path == '/' ? must_format("%.*s", (int)(last - path), path) : must_copy(CACHE_RELATIVE);
    size_t depth = 0;
    for (char *rest = steps, *step; place.folder >= 0 && (step = strsep(&rest, "/"));) {
        bool is_up = strcmp(step, "..") == 0;
        if (!*step || strcmp(step, ".") == 0 || (is_up && depth == 0))
            continue;
        depth = is_up ? depth - 1 : depth + 1;
        if (makes)
            mkdirat(place.folder, step, 0700);
        int next = openat(place.folder, step, FOLDER_FLAGS);
        file_close(&place.folder);
        place.folder = next;
    }
    free(steps);
    return place;
}

static struct place vacate(const struct cache *cache, const char *path) {
    struct place place = reach(cache, path, true);
    if (place.folder >= 0)
        unlinkat(place.folder, place.name, 0);
    return place;
}

static bool leave(const struct cache *cache, struct place *place, bool placed,
                  struct error *error) {
    file_close(&place->folder);
    return placed || fail_errno(error, "cannot write in %s", cache->folder);
}

bool cache_place(struct cache *cache, const char *path, const char *stamp, struct error *error) {
    const struct timespec used_now[] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}};
    struct place place = vacate(cache, path);
    bool placed = place.folder >= 0 && utimensat(cache->files, stamp, used_now, 0) == 0 &&
                  linkat(cache->files, stamp, place.folder, place.name, 0) == 0;
    bool is_missing = !placed && errno == ENOENT;
    return leave(cache, &place, placed, error) ||
           (is_missing && fail(error, ERROR_NOT_FOUND, "it is not in the cache"));
}

bool cache_place_local(struct cache *cache, const char *path, const char *local,
                       struct error *error) {
    struct place place = vacate(cache, path);
    return leave(cache, &place,
                 place.folder >= 0 && symlinkat(local, place.folder, place.name) == 0, error);
}

int cache_begin_draft(struct cache *cache, struct error *error) {
    unlinkat(cache->root, DRAFT, 0);
    int draft = openat(cache->root, DRAFT, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0400);
    if (draft < 0)
        fail_errno(error, "cannot write in %s", cache->folder);
    return draft;
}

/* gdb warns of a source that is newer than its program, so each file keeps its own date. */
bool cache_place_draft(struct cache *cache, const char *path, const char *stamp, int draft,
                       int64_t modified, struct error *error) {
    modified = MAX(modified, 0);
    const struct timespec times[] = {{.tv_nsec = UTIME_NOW},
                                     {modified / SECOND, modified % SECOND * 1000}};
    struct place place = vacate(cache, path);
    cache->has_grown = true;
    bool placed = place.folder >= 0 && futimens(draft, times) == 0 && fsync(draft) == 0 &&
                  (linkat(cache->root, DRAFT, cache->files, stamp, 0) == 0 || errno == EEXIST) &&
                  renameat(cache->root, DRAFT, place.folder, place.name) == 0;
    return leave(cache, &place, placed, error);
}

int cache_open_placed(const struct cache *cache, const char *path) {
    struct place place = reach(cache, path, false);
    int file = place.folder < 0 ? -1 : openat(place.folder, place.name, O_RDONLY | O_CLOEXEC);
    file_close(&place.folder);
    return file;
}

/* ---- The names only save time, so it is no failure to be without them. */

void cache_read_symbols(const struct cache *cache, struct buffer *names) {
    char path[PATH_MAX];
    if (!file_join(path, cache->folder, "symbols", NULL) || !file_read(path, MIB, names, NULL))
        names->size = 0;
}

void cache_write_symbols(const struct cache *cache, const struct buffer *names) {
    char path[PATH_MAX];
    if (file_join(path, cache->folder, "symbols", NULL))
        file_replace(path, names->data, names->size, NULL);
}
