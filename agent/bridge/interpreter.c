#include "agent/bridge/interpreter.h"

#include <string.h>

/* python, python3, python3.11 or python3.13t, but not python3-config. */
static bool is_python(const char *name) {
    size_t stem = strlen("python");
    return strncmp(name, "python", stem) == 0 && !name[stem + strspn(name + stem, "0123456789.dt")];
}

static char *const *skip_env(char *const *words) {
    if (!*words || strcmp(basename(*words), "env") != 0)
        return words;
    for (words++; *words && (**words == '-' || strchr(*words, '=')); words++)
        if (words[1] && (strcmp(*words, "-u") == 0 || strcmp(*words, "-C") == 0))
            words++;
    return words;
}

static bool isolates(char *const *options) {
    for (; *options && **options == '-' && (*options)[1] != '-'; options++) {
        const char *valued = *options + strcspn(*options, "cmWX");
        if (*options + strcspn(*options, "IES") < valued)
            return true;
        if (*valued == 'c' || *valued == 'm')
            break;
        if (*valued && !valued[1] && options[1])
            options++;
    }
    return false;
}

struct interpreter interpreter_of_command(char *const *words) {
    words = skip_env(words);
    const char *name = basename(*words ?: "");
    if (is_python(name))
        return (struct interpreter){WIRE__DEBUGGER__PYTHON, *words, isolates(words + 1)};
    return (struct interpreter){
        strcmp(name, "java") == 0 ? WIRE__DEBUGGER__JAVA : WIRE__DEBUGGER__GDB, *words, false};
}

struct interpreter interpreter_of_script(char start[INTERPRETER_LINE]) {
    char *words[INTERPRETER_LINE / 2 + 1] = {0};
    start[INTERPRETER_LINE - 1] = '\0';
    start[strcspn(start, "\n")] = '\0';
    if (strncmp(start, "#!", 2) == 0) {
        char *rest = start + 2;
        for (size_t count = 0; (words[count] = strtok_r(rest, " \t\r", &rest));)
            count++;
    }
    return interpreter_of_command(words);
}
