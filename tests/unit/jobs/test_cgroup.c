/* The mount points here are relative, so that they lie in the test's folder. */
#include "unit.h"

#include "agent/machine/cgroup.h"
#include "common/macros.h"
#include "scratch.h"

#define V2 "30 23 0:26 / my\\040groups rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"

static void put(const char *folder, const char *name, const char *text) {
    char path[PATH_MAX];
    assert_true(file_make_folder(folder, NULL) && file_join(path, folder, name, NULL) &&
                file_replace(path, text, strlen(text), NULL));
}

static void expect(const char *groups, const char *mounts, uint64_t cpus, uint64_t memory) {
    struct cgroup_limits limits = cgroup_read_limits(groups, mounts);
    assert_int_equal(limits.cpus, cpus);
    assert_int_equal(limits.memory, memory);
}

static void the_least_limit_on_the_way_up_counts(UNUSED void **state) {
    put(".", "memory.max", "1\n"); /* above the mount point */
    put("my groups/job:7/step", "memory.max", "max\n");
    put("my groups/job:7/step", "cpu.max", "max 100000\n");
    expect("0::/job:7/step\n", V2, UINT64_MAX, UINT64_MAX);

    put("my groups/job:7", "memory.max", "5000\n");
    put("my groups/job:7", "cpu.max", "250000 100000\n");
    expect("0::/job:7/step\n", V2, 3, 5000);
    expect("0::/other\n", V2, UINT64_MAX, UINT64_MAX);

    put("my groups/job:7/step", "memory.high", "4000\n");
    put("my groups", "cpu.max", "5000 100000\n");
    expect("0::/job:7/step\n", V2, 1, 4000);
    expect("0::/\n", V2, 1, UINT64_MAX);
}

static void version_one_has_a_tree_for_each_controller(UNUSED void **state) {
    const char *groups = "5:cpuset:/no\n4:memory:/m\n3:cpuacct,cpu:/c\n0::/\n";
    const char *mounts = "1 0 0:1 / set rw - cgroup cgroup rw,cpuset\n"
                         "2 0 0:2 / cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
                         "3 0 0:3 / memory rw - cgroup cgroup rw,memory\n" V2;
    put("cpu", "cpu.cfs_quota_us", "-1\n");
    put("cpu", "cpu.cfs_period_us", "100000\n");
    put("cpu/c", "cpu.cfs_quota_us", "400000\n");
    put("cpu/c", "cpu.cfs_period_us", "200000\n");
    put("memory", "memory.limit_in_bytes", "9223372036854771712\n");
    put("memory/m", "memory.limit_in_bytes", "7000\n");
    expect(groups, mounts, 2, 7000);
}

static void a_container_sees_its_own_group_as_the_top(UNUSED void **state) {
    const char *mounts = "3 0 0:3 /pod/a memory ro - cgroup cgroup rw,memory\n";
    put("memory", "memory.limit_in_bytes", "7000\n");
    expect("4:memory:/pod/a\n", mounts, UINT64_MAX, 7000);
    expect("4:memory:/pod/ab\n", mounts, UINT64_MAX, UINT64_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(the_least_limit_on_the_way_up_counts),
        scratch_test(version_one_has_a_tree_for_each_controller),
        scratch_test(a_container_sees_its_own_group_as_the_top),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
