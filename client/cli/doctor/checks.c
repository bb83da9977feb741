#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

#include "client/cli/doctor/cluster.h"
#include "client/cli/doctor/doctor.h"
#include "client/lib/launch.h"
#include "common/advice.h"
#include "common/file.h"
#include "common/hindrance.h"
#include "common/macros.h"
#include "common/peer.h"
#include "common/quantity.h"
#include "proto/net/folder.h"

#define TRY(finding, ...) doctor_try((const char *[]){__VA_ARGS__, NULL}, &(finding)->said)

#define WITHOUT_ROOT(package) "; or without root: conda install -c conda-forge " package

static const char *chosen(const char *variable, const char *usual) {
    const char *value = getenv(variable);
    return value && *value ? value : usual;
}

/* ---- Tracing */

/* A process that stands in for a task, and lets this one's children trace it. Sets errno. */
static pid_t start_subject(void) {
    int ready[2];
    if (pipe2(ready, O_CLOEXEC) < 0)
        return -1;
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        prctl(PR_SET_PTRACER, getppid());
        close(ready[1]);
        for (;;)
            pause();
    }
    file_close(&ready[1]);
    TEMP_FAILURE_RETRY(read(ready[0], &(char){0}, 1));
    file_close(&ready[0]);
    return pid;
}

static void end_subject(pid_t pid) {
    if (pid > 0 && kill(pid, SIGKILL) == 0)
        waitpid(pid, NULL, 0);
}

static bool check_ptrace(UNUSED const struct invocation *invocation, struct finding *finding) {
    pid_t subject = start_subject();
    bool traced = (subject > 0 && ptrace(PTRACE_SEIZE, subject, NULL, NULL) == 0) ||
                  fail_errno(&finding->said, "cannot trace a child");
    if (!traced && hindrance_find(0, &finding->said))
        finding->cure = NULL;
    end_subject(subject);
    if (!traced)
        return false;
    int scope = hindrance_yama_scope();
    const char *filter = prctl(PR_GET_SECCOMP) > 0 ? ", and a seccomp filter allows it" : "";
    if (scope == HINDRANCE_NO_YAMA)
        return PASS(finding, "traced a child; there is no Yama%s", filter);
    return PASS(finding, "traced a child; Yama's ptrace_scope is %d%s", scope, filter);
}

static bool check_gdb(UNUSED const struct invocation *invocation, struct finding *finding) {
    return TRY(finding, chosen("HALTER_GDB", "gdb"), "-nx", "--batch", "-ex", "show version");
}

static bool check_gdbserver(const struct invocation *invocation, struct finding *finding) {
    char bundled[PATH_MAX];
    const char *usual = launch_locate(bundled, "gdbserver", NULL) ? bundled : "gdbserver";
    const char *gdbserver = chosen("HALTER_GDBSERVER", usual);
    if (!TRY(finding, gdbserver, "--version"))
        return false;
    struct error version = finding->said;
    /* It would hang, in a test of its own. */
    if (!check_ptrace(invocation, finding))
        return false;
    pid_t subject = start_subject();
    char pid[16];
    snprintf(pid, sizeof pid, "%d", subject);
    /* With nothing to read, it lets go again at once. */
    TRY(finding, gdbserver, "--once", "--attach", "-", pid);
    bool attached = subject > 0 && strstr(finding->said.message, "Attached; pid");
    if (attached)
        finding->said = version;
    else if (hindrance_find(subject, &finding->said))
        finding->cure = NULL;
    end_subject(subject);
    return attached;
}

/* ---- The kernel */

static bool check_peer(UNUSED const struct invocation *invocation, struct finding *finding) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool connected = bind(listener, &address, sizeof address) == 0 && listen(listener, 1) == 0 &&
                     getsockname(listener, &address, &(socklen_t){sizeof address}) == 0 &&
                     connect(client, &address, sizeof address) == 0;
    int server = connected ? accept4(listener, NULL, NULL, SOCK_CLOEXEC) : -1;
    if (server < 0)
        finding->cure = "bring the loopback interface up: ip link set lo up";
    bool known = server < 0 ? fail_errno(&finding->said, "cannot connect over loopback")
                            : peer_identify(server, &(union socket_address){0}, &finding->said) ==
                                  PEER_OWN_USER;
    file_close(&server);
    file_close(&client);
    file_close(&listener);
    return known && PASS(finding, "the kernel says which user has connected");
}

static bool check_guards(UNUSED const struct invocation *invocation, struct finding *finding) {
    size_t size = (size_t)getpagesize();
    void *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bool guarded = madvise(page, size, MADV_GUARD_INSTALL) == 0;
    munmap(page, size);
    if (guarded)
        return PASS(finding, "made a guard region");
    return fail(&finding->said, ERROR_SYSTEM,
                "this kernel has none, so --memcheck guards fewer live blocks, with mprotect");
}

/* ---- Other tools */

static bool check_valgrind(UNUSED const struct invocation *invocation, struct finding *finding) {
    return TRY(finding, "valgrind", "--quiet", "/bin/true") && TRY(finding, "vgdb", "--help") &&
           TRY(finding, "valgrind", "--version");
}

static bool check_java(UNUSED const struct invocation *invocation, struct finding *finding) {
    return TRY(finding, "java", "-agentlib:jdwp=help") && TRY(finding, "jdb", "-version");
}

static bool check_debugpy(UNUSED const struct invocation *invocation, struct finding *finding) {
    return TRY(finding, "python3", "-c",
               "import sys\n"
               "try: import debugpy\n"
               "except ImportError: sys.exit(sys.executable + ' has no debugpy')\n"
               "print('debugpy', debugpy.__version__, 'in', sys.executable)");
}

/* ---- Folders */

static bool try_folder(const char *folder, struct finding *finding) {
    char path[PATH_MAX];
    if (!file_join(path, folder, ".halter-doctor-XXXXXX", &finding->said))
        return false;
    struct statvfs disk;
    int file = mkostemp(path, O_CLOEXEC);
    bool written = file >= 0 && file_write(file, "x", 1) && fsync(file) == 0;
    bool locked = written && fcntl(file, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0 &&
                  fstatvfs(file, &disk) == 0;
    if (!locked)
        fail_errno(&finding->said, "cannot %s a file in %s", written ? "lock" : "write", folder);
    if (file >= 0)
        unlink(path);
    file_close(&file);
    return locked && PASS(finding, "%s can be written and locked, and has %s free", folder,
                          quantity_size((uint64_t)disk.f_bavail * disk.f_frsize).text);
}

/* One that has yet to be made is judged by the folder that it would be made in. */
static bool check_farm_folder(const struct invocation *invocation, struct finding *finding) {
    char path[PATH_MAX];
    if (!folder_locate(path, invocation->dir, &finding->said))
        return false;
    char *folder = path;
    while (access(folder, F_OK) < 0 && errno == ENOENT)
        folder = dirname(folder);
    return try_folder(folder, finding);
}

static bool check_temporary(UNUSED const struct invocation *invocation, struct finding *finding) {
    return try_folder(chosen("TMPDIR", "/tmp"), finding);
}

/* ---- MPI */

static bool check_shared_memory(UNUSED const struct invocation *invocation,
                                struct finding *finding) {
    return try_folder("/dev/shm", finding);
}

static bool check_pmix(UNUSED const struct invocation *invocation, struct finding *finding) {
    char helper[PATH_MAX];
    if (!launch_locate(helper, "halter-pmix", NULL))
        return fail(&finding->said, ERROR_NOT_FOUND, "this Halter was built without libpmix");
    return TRY(finding, helper, "--version");
}

/* A launcher's name tells what its library speaks. */
static bool check_mpi(UNUSED const struct invocation *invocation, struct finding *finding) {
    static const char *const kinds[][2] = {
        {"OpenRTE", "OpenMPI's, which speaks PMIx"},
        {"Open MPI", "OpenMPI's, which speaks PMIx"},
        {"HYDRA", "MPICH's or a relative's, which speaks PMI-1"},
        {"Intel(R) MPI", "Intel MPI's, which speaks PMI-1"},
    };
    if (!TRY(finding, "mpiexec", "--version"))
        return false;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strstr(finding->said.message, kinds[i][0]))
            return PASS(finding, "the mpiexec in PATH is %s", kinds[i][1]);
    finding->cure = "if `halter run --mpi` fails with it: mpiexec -n N halter shim -- CMD";
    return fail(&finding->said, ERROR_NOT_FOUND, "the mpiexec in PATH is of an unknown kind: %s",
                finding->said.message);
}

const struct check doctor_checks[] = {
    {"farm-folder", "a coordinator", true, check_farm_folder,
     "choose another with --dir or HALTER_DIR"},
    {"temporary-folder", "an agent", true, check_temporary, "choose another with TMPDIR"},
    {"ptrace", "stacks, debugging, --profile", true, check_ptrace,
     "ask an administrator whether SELinux (deny_ptrace) or AppArmor forbids it"},
    {"gdb", "halter debug", true, check_gdb, "install gdb" WITHOUT_ROOT("gdb")},
    {"gdbserver", "debugging here", true, check_gdbserver,
     "install gdbserver; or without root: apt-get download gdbserver, unpack it with dpkg -x, and "
     "set HALTER_GDBSERVER"},
    {"peer-uid", "debug ports, OpenMPI", true, check_peer,
     "ask an administrator to run `modprobe tcp_diag`; gdb through `halter debug` needs no port"},
    {"guard-regions", "large --memcheck", false, check_guards,
     "they came with Linux 6.13; raising vm.max_map_count serves as well"},
    {"valgrind", "--memcheck=valgrind", false, check_valgrind,
     "install valgrind" WITHOUT_ROOT("valgrind")},
    {"jdk", "--debug=java", false, check_java,
     "install default-jdk-headless" WITHOUT_ROOT("openjdk")},
    {"debugpy", "--debug=python", false, check_debugpy,
     "python3 -m pip install debugpy, in the environment that your tasks use"},
    {"shared-memory", "--mpi", false, check_shared_memory,
     "ask an administrator for a tmpfs on /dev/shm; in Docker, use --shm-size"},
    {"pmix", "--mpi with OpenMPI", false, check_pmix,
     "install libpmix-dev, and build Halter again"},
    {"mpi", "--mpi", false, check_mpi,
     "load your site's MPI module, or install mpich or openmpi-bin" WITHOUT_ROOT("mpich")},
    {"time-limit", "a batch job's stacks", false, doctor_check_time_limit,
     "give tasks a --timeout; or, under Grid Engine, put `#$ -l h_rt=...` in the script"},
    {"node-starts", "a batch job's farm", false, doctor_check_node_starts,
     "put Halter and XDG_STATE_HOME where nodes share them, or use `halter shim`"},
    {0},
};
