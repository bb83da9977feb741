#include "client/cli/farm/delegate.h"

#include <argz.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "client/cli/farm/farms.h"
#include "client/cli/grammar/grammar.h"
#include "client/lib/client.h"
#include "client/lib/remote.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/process.h"
#include "proto/model/bytes.h"
#include "proto/model/limits.h"
#include "proto/model/passage.h"

/* Tells the command at the far end that it is there already. It still knows --ssh, so the commands
 * that it suggests are right for the user. */
#define DELEGATED "HALTER_DELEGATED"

static int send_away(const struct invocation *invocation, const char *host,
                     const char *const *words) {
    struct buffer command = {0};
    if (!invocation->ssh)
        MUST(buffer_format(&command, "--ssh%c%s%c", 0, host, 0));
    for (; *words; words++)
        MUST(buffer_append_string(&command, *words));
    halter_client visitor = {.notice = command_notice};
    struct error error;
    int status = STATUS_ERROR;
    if (remote_open(&visitor, &(halter_connect_options){.ssh = host}, &command, &error)) {
        const Wire__Transcript *transcript = remote_answer(visitor.remote)->transcript;
        console_write(STDOUT_FILENO, transcript->output.data, transcript->output.len);
        console_write(STDERR_FILENO, transcript->messages.data, transcript->messages.len);
        status = (int)transcript->status;
    } else {
        console_fail("%s", error.message);
    }
    remote_free(visitor.remote);
    buffer_free(&command);
    return status;
}

int delegate_dispatch(struct invocation *invocation, const char *const *words) {
    const struct command *command = invocation->command;
    const char *host = remote_host(&(halter_connect_options){.ssh = invocation->ssh});
    if (getenv(DELEGATED)) {
        unsetenv(DELEGATED);
        invocation->is_delegated = true;
    } else if (host && command->venue == VENUE_FARM_HOST) {
        return send_away(invocation, host, words);
    } else if (command->venue == VENUE_HERE && host && invocation->ssh)
        return command_refuse(
            "`halter %s` runs on the machine where it is started, and takes no --ssh",
            command->name);
    if (command->venue != VENUE_ANYWHERE)
        unsetenv("HALTER_SSH");
    bool is_gateways_to_choose = host && command->venue == VENUE_ANYWHERE;
    return is_gateways_to_choose || farms_choose(invocation) ? command->run(invocation)
                                                             : STATUS_ERROR;
}

static ProtobufCBinaryData read_back(int file, struct buffer *text) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    file_read(path, LIMIT_MESSAGE / 2, text, NULL);
    return bytes_in(text);
}

bool delegate_perform(ProtobufCBinaryData words, struct buffer *outgoing, struct error *error) {
    if (words.len == 0 || words.data[words.len - 1] != '\0')
        return fail(error, ERROR_PROTOCOL, "the command to run cannot be read");
    char self[PATH_MAX] = "";
    int files[] = {-1, memfd_create("stdout", MFD_CLOEXEC), memfd_create("stderr", MFD_CLOEXEC)};
    char **arguments = must_allocate(argz_count((char *)words.data, words.len) + 2, sizeof(char *));
    arguments[0] = self;
    argz_extract((char *)words.data, words.len, arguments + 1);
    setenv(DELEGATED, "1", true);

    pid_t pid = -1;
    if (files[1] < 0 || files[2] < 0 || readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        fail_errno(error, "cannot run `halter`");
    else
        pid = process_spawn((const char *const *)arguments, files, COUNT_OF(files), error);
    int status = -1;
    if (pid > 0) {
        TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
        struct buffer output = {0};
        struct buffer messages = {0};
        Wire__Transcript transcript = WIRE__TRANSCRIPT__INIT;
        transcript.status = WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_ERROR;
        transcript.output = read_back(files[1], &output);
        transcript.messages = read_back(files[2], &messages);
        MUST(passage_append(outgoing, 0, &PASSAGE(TRANSCRIPT, transcript, &transcript)));
        buffer_free(&output);
        buffer_free(&messages);
    }
    file_close(&files[1]);
    file_close(&files[2]);
    free(arguments);
    return pid > 0;
}
