#include "proto/files/archive.h"

#include <dirent.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/quantity.h"
#include "proto/model/codec.h"
#include "proto/model/limits.h"

/* Where a walk has got to, under both of its names. */
struct walk {
    struct archive *archive;
    char name[PATH_MAX];
    char path[PATH_MAX];
    char target[PATH_MAX]; /* a link's: the stack has no room for one at each level */
    struct error failure;
};

int64_t archive_date(const struct stat *status) {
    int64_t most = INT64_MAX / SECOND - 1;
    return MAX(MIN(status->st_mtim.tv_sec, most), -most) * SECOND + status->st_mtim.tv_nsec / 1000;
}

static Wire__Member describe(Wire__Member__Kind kind, const char *name, const char *text) {
    Wire__Member member = WIRE__MEMBER__INIT;
    member.has_kind = true;
    member.kind = kind;
    member.has_path = name != NULL;
    member.path = (ProtobufCBinaryData){name ? strnlen(name, PATH_MAX) : 0, (uint8_t *)name};
    member.has_text = text != NULL;
    member.text = (ProtobufCBinaryData){text ? strnlen(text, PATH_MAX) : 0, (uint8_t *)text};
    return member;
}

static bool add_member(struct archive *archive, const Wire__Member *member, struct error *error) {
    struct bundle *bundle = &archive->bundle;
    if (archive->members++ >= LIMIT_FILES && member->kind != WIRE__MEMBER__KIND__END)
        return fail(error, ERROR_LIMIT, "there are more than %d files", LIMIT_FILES);
    if (member->size > LIMIT_CONTENT - MIN(bundle->size, LIMIT_CONTENT))
        return fail(error, ERROR_LIMIT, "the files take more than %s",
                    quantity_size(LIMIT_CONTENT).text);
    uint32_t length = htole32((uint32_t)wire__member__get_packed_size(member));
    struct buffer frame = {0};
    bool added = (bundle->size > 0 || buffer_format(&frame, ARCHIVE_SIGNATURE)) &&
                         buffer_append(&frame, &length, sizeof length) && codec_pack(member, &frame)
                     ? bundle_add_bytes(bundle, frame.data, frame.size, error)
                     : fail_memory(error);
    buffer_free(&frame);
    return added;
}

bool archive_add_note(struct archive *archive, Wire__Member__Kind kind, const char *text,
                      struct error *error) {
    Wire__Member member = describe(kind, NULL, text);
    return add_member(archive, &member, error);
}

bool archive_finish(struct archive *archive, struct error *error) {
    return archive_add_note(archive, WIRE__MEMBER__KIND__END, NULL, error);
}

/* For the reason in walk->failure. */
static bool omit(struct walk *walk) {
    return walk->archive->forgiving && archive_add_note(walk->archive, WIRE__MEMBER__KIND__OMITTED,
                                                        walk->failure.message, &walk->failure);
}

static bool omit_unreadable(struct walk *walk) {
    fail_errno(&walk->failure, "cannot read %.400s",
               walk->archive->forgiving ? walk->name : walk->path);
    return omit(walk);
}

static bool add_file(struct walk *walk, const struct stat *status) {
    struct archive *archive = walk->archive;
    if (faccessat(AT_FDCWD, walk->path, R_OK, AT_EACCESS) != 0)
        return omit_unreadable(walk);
    bool taken = false;
    if (archive->divert &&
        !archive->divert(archive, walk->name, walk->path, status, &taken, &walk->failure))
        return false;
    Wire__Member member = describe(WIRE__MEMBER__KIND__FILE, walk->name, NULL);
    member.has_mode = member.has_size = member.has_modified = true;
    member.mode = status->st_mode & ACCESSPERMS;
    member.size = (uint64_t)status->st_size;
    member.modified = archive_date(status);
    return taken || (add_member(archive, &member, &walk->failure) &&
                     bundle_add_file(&archive->bundle, walk->path, status, &walk->failure));
}

static bool add_link(struct walk *walk) {
    ssize_t length = readlink(walk->path, walk->target, sizeof walk->target - 1);
    if (length < 0)
        return omit_unreadable(walk);
    walk->target[length] = '\0';
    Wire__Member member = describe(WIRE__MEMBER__KIND__LINK, walk->name, walk->target);
    return add_member(walk->archive, &member, &walk->failure);
}

static bool extend(char path[PATH_MAX], const char *name) {
    size_t length = strlen(path);
    errno = ENAMETOOLONG;
    return (size_t)snprintf(path + length, PATH_MAX - length, "%s%s", length ? "/" : "", name) <
           PATH_MAX - length;
}

static bool add_entry(struct walk *walk, const struct stat *status);

static bool add_child(struct walk *walk, const char *child) {
    char *name_end = strchr(walk->name, '\0');
    char *path_end = strchr(walk->path, '\0');
    struct stat status;
    bool found =
        extend(walk->name, child) && extend(walk->path, child) && lstat(walk->path, &status) == 0;
    bool added = found ? add_entry(walk, &status) : omit_unreadable(walk);
    *name_end = *path_end = '\0';
    return added;
}

static int is_child(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* Not alphasort, which depends on the locale. */
static int compare_names(const struct dirent **one, const struct dirent **other) {
    return strcmp((*one)->d_name, (*other)->d_name);
}

static bool add_folder(struct walk *walk, const struct stat *status) {
    struct dirent **children;
    int count = scandir(walk->path, &children, is_child, compare_names);
    if (count < 0)
        return omit_unreadable(walk);
    Wire__Member member = describe(WIRE__MEMBER__KIND__FOLDER, walk->name, NULL);
    member.has_mode = true;
    member.mode = status->st_mode & ACCESSPERMS;
    bool added = add_member(walk->archive, &member, &walk->failure);
    for (int i = 0; i < count; i++) {
        added = added && add_child(walk, children[i]->d_name);
        free(children[i]);
    }
    free((void *)children);
    return added;
}

static bool add_entry(struct walk *walk, const struct stat *status) {
    switch (status->st_mode & S_IFMT) {
    case S_IFREG:
        return add_file(walk, status);
    case S_IFLNK:
        return add_link(walk);
    case S_IFDIR:
        return add_folder(walk, status);
    default:
        return true;
    }
}

bool archive_add(struct archive *archive, const char *name, const char *path, bool follow,
                 struct error *error) {
    struct walk walk = {.archive = archive};
    struct stat status;
    bool found = extend(walk.name, name) && extend(walk.path, path) &&
                 (follow ? stat : lstat)(path, &status) == 0;
    return (found ? add_entry(&walk, &status) : omit_unreadable(&walk)) ||
           fail_as(error, &walk.failure);
}
