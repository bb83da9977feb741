#include <string.h>
#include <sys/syscall.h>
#include <sys/user.h>

#include "agent/keeper/watch/registers.h"
#include "common/macros.h"
#include "unit.h"

#define RETURN_ADDRESS 0x401002

static struct call write_with(uint64_t rax, uint64_t rip) {
    struct user_regs_struct named = {
        .orig_rax = SYS_write, .rax = rax, .rip = rip, .rcx = RETURN_ADDRESS};
    struct registers registers = {0};
    memcpy(registers.general, &named, sizeof named);
    return registers_call(&registers);
}

static void a_call_that_has_returned_has_its_result(UNUSED void **state) {
    assert_int_equal(write_with(1, RETURN_ADDRESS).result, 1);
}

static void a_call_that_is_wound_back_has_none(UNUSED void **state) {
    struct call call = write_with(SYS_write, RETURN_ADDRESS - 2);
    assert_int_equal(call.number, SYS_write);
    assert_int_equal(call.result, RESULT_RESTART);
    assert_int_equal(call.next_instruction, RETURN_ADDRESS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_that_has_returned_has_its_result),
        cmocka_unit_test(a_call_that_is_wound_back_has_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
