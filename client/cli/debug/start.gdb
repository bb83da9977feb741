# How `halter debug` takes gdb from a halted task's first instruction to the start of its program
# or call, or from wherever else it is to the user's own code.
#
# This is gdb's own language, since not every gdb has Python. It lacks two things: `frame apply -s`
# stands in for catching an error, and `pipe` for reading a command's output. Every shell command
# here is a constant. Descriptor 3 leads to the task. 4 is a file for commands, which are then
# run, and 5 is one for data, which never is. 7 is the mirror.
#
# gdb holds one process at a time. Holding all of a script's would show which one is the real
# program, but gdb 13 crashes on the first pipeline.

# ---- What the process is

# Sets $halter_ENTRY, the program's entry point, and $halter_fresh, whether it has yet to run.
define halter-locate
  pipe info auxv | sed -n 's/.* AT_\(ENTRY\|BASE\) .* \(0x[0-9a-f]*\)$/set $halter_\1 = \2/p' >/dev/fd/4
  source /dev/fd/4
  set $halter_first = $halter_ENTRY
  if $halter_BASE
    # The loader runs first. Its own entry point is 24 bytes into its ELF header.
    set $halter_first = $halter_BASE + *(unsigned long *)($halter_BASE + 24)
  end
  set $halter_fresh = (unsigned long)$pc == $halter_first
end

# Sets $halter_shell, and $halter_launcher for a program whose one job is to start another.
define halter-classify
  pipe info proc exe | awk "/\\/((ba|da|a|k|mk|z|c|tc|fi)?sh|ksh93|bsd-csh)'$/ { exit 11 } /bin\\/(env|nice|ionice|nohup|chrt|taskset|numactl|setarch|stdbuf|time|timeout)'$/ { exit 12 }"
  set $halter_shell = $_shell_exitcode == 11
  set $halter_launcher = $_shell_exitcode == 12
end

# Copies the file that $halter_script names to descriptor 5. Only the name's first line is used, and
# each character of it is escaped, so that it stays a name.
define halter-fetch-script
  pipe info proc | sed -n 's/^process \([0-9]*\)$/set $halter_pid = \1/p' >/dev/fd/4
  source /dev/fd/4
  pipe printf "/proc/%d/cwd/%s\n", $halter_pid, $halter_script | LC_ALL=C sed -n '1{s|^/proc/[0-9]*/cwd//|/|; s/./\\&/g; s|.*|remote get & /dev/fd/5|p}' >/dev/fd/4
  source /dev/fd/4
end

# For a shell at its first instruction, where the stack holds its arguments: sets $halter_execs if
# its script, a file or the text after -c, has an `exec` that is more than a redirection.
define halter-read-script
  set $halter_argument = (char **)$sp + 2
  while *$halter_argument && **$halter_argument == '-'
    set $halter_argument++
  end
  set $halter_script = *$halter_argument
  if $halter_script
    pipe echo | cat >/dev/fd/5
    frame apply 1 -q -s halter-fetch-script
    pipe printf "\n%s\n", $halter_script | cat /dev/fd/5 - | grep -Ec '^([^#]*[;&|[:space:]])?exec[[:space:]]+[^0-9<>&{[:space:]]' >/dev/null
    set $halter_execs = $_shell_exitcode == 0
  end
end

# ---- Through wrappers

# Sets a catchpoint that records itself in $halter_event when it is hit.
define halter-catch
  catch $arg0
  condition $bpnum ($halter_event = $arg1)
end

# Runs to the next exec. Unless the first argument is 1, a fork stops it sooner, since that child
# could be the task's real work. The second says which side of a fork to follow.
define halter-run-to-exec
  set $halter_event = 0
  halter-catch exec 'e'
  set $halter_catch = $bpnum
  if !$arg0
    halter-catch fork 'f'
    halter-catch vfork 'f'
  end
  with follow-fork-mode $arg1 -- continue
  eval "delete %d-%d", $halter_catch, $bpnum
end

define halter-unwrap
  while $halter_event == 'e'
    halter-classify
    if $halter_launcher
      halter-run-to-exec 1 child
    else
      if !$halter_shell
        loop_break
      end
      set $halter_execs = 0
      halter-read-script
      halter-run-to-exec $halter_execs parent
    end
  end
end

# ---- To the program's start

# Sets $halter_goal to a temporary breakpoint on the function, unless it is set or there is none.
define halter-try
  if !$halter_goal
    set $halter_before = $bpnum
    with breakpoint pending off -- frame apply 1 -q -s tbreak -qualified $arg0
    if $bpnum != $halter_before
      set $halter_goal = $bpnum
    end
  end
end

# A host names each call's function to halter_host_enter, which does nothing else.
define halter-aim-at-call
  set $halter_event = 0
  with breakpoint pending on -- tbreak -qualified halter_host_enter
  set $halter_catch = $bpnum
  condition $bpnum ($halter_event = 'c')
  continue
  if $halter_event == 'c'
    set $halter_function = $_isvoid($rdi) ? $x0 : $rdi
    # By name, gdb stops once the function's argument is in place.
    pipe info symbol $halter_function | sed -n "1s/^\([[:alnum:]_:.,*&<>() ]*\) in section .*/halter-try '\1'/p" >/dev/fd/4
    source /dev/fd/4
    if !$halter_goal
      tbreak *$halter_function
      set $halter_goal = $bpnum
    end
  else
    delete $halter_catch
    set $halter_interrupted = !$halter_exiting
  end
end

define halter-aim
  # A Fortran program's `main` is the compiler's, and calls one of the first two.
  halter-try MAIN__
  halter-try _QQmain
  halter-try main
  if !$halter_goal
    set $halter_stripped = 1
    halter-locate
    if (unsigned long)$pc != $halter_ENTRY
      tbreak *$halter_ENTRY
      set $halter_goal = $bpnum
    end
  end
end

# Does all but the last `continue`. The argument is how to begin: start, enter or skip.
define halter-prepare
  set $halter_goal = $halter_stripped = $halter_exiting = $halter_exit = 0
  set $halter_forked = $halter_interrupted = $halter_started = 0
  halter-begin-$arg0
  if !$halter_started
    halter-unwrap
    set $halter_forked = $halter_event == 'f'
    set $halter_interrupted = $halter_event == 0 && !$halter_exiting
    if $halter_event == 'e'
      if $halter_is_call
        halter-aim-at-call
      else
        halter-aim
      end
    end
  end
end

# Whatever happens on the way, the task is caught before it exits. The system call would be too late:
# from there, the task exits as soon as gdb lets go.
define halter-guard-exit
  with breakpoint pending on -- break -qualified _exit
  set $halter_exit = $bpnum
  condition $bpnum ($halter_exiting = 1)
end

define halter-begin-start
  halter-locate
  set $halter_started = !$halter_fresh
  if $halter_fresh
    halter-guard-exit
    set $halter_event = 'e'
  end
end

define halter-begin-enter
  halter-guard-exit
  halter-run-to-exec 0 child
end

define halter-begin-skip
  halter-guard-exit
  halter-run-to-exec 0 parent
end

# The user sees what this prints. It runs in the program's language, so it uses no operator.
define halter-go
  pipe with language c -- halter-prepare $arg0 | trap '' INT; cat >/dev/null
  if $halter_goal
    pipe continue | trap '' INT; grep -v '^Reading .* from remote target'
    pipe delete $halter_goal | cat >/dev/null
  end
  if $halter_exit
    delete $halter_exit
  end
  if $halter_started
    echo This task has already started, so it stays where it was halted.\n
    frame
  end
  if $halter_interrupted
    info program
  end
  if $halter_forked
    echo The task's script is stopped where it starts a command, which it does without `exec`.\n
    echo `halter-enter` goes to that command's main; `halter-skip` runs it, and stops at the next.\n
  end
  if $halter_exiting
    echo The task is stopped just before its exit: it reached no program's main.\n
  else
    if $halter_stripped
      echo This program has no symbol for main, so it is stopped at its entry point.\n
    end
  end
end

define halter-enter
  halter-go enter
end
document halter-enter
Follow the command that a script is starting, and stop at its main.
end

define halter-skip
  halter-go skip
end
document halter-skip
Let the command that a script is starting run, and stop where it starts the next.
end

define halter-go-to-main
  halter-go start
end

define halter-go-to-call
  set $halter_is_call = 1
  halter-go start
end

# ---- From a library to the user's code

# Sets $halter_own if the selected frame has a source line, and is neither in the library of a
# language or of Halter, nor inlined from the system's headers.
define halter-judge-frame
  pipe halter-describe-frame | awk '/ of .*\/(ld-|lib(c|m|pthread|stdc\+\+|c\+\+|c\+\+abi|gcc_s|gfortran|gomp|[almt]san|ubsan|halter[-_a-z]*)[-.])[^\/]*$/ || / at \/usr\/(include|lib)\// { n = -9 } / at .*:[0-9]+$/ { n++ } END { exit n < 1 }'
  set $halter_own = $_shell_exitcode == 0
end

define halter-describe-frame
  with print frame-arguments none -- with print frame-info location -- frame
  # A call that never returns may be its function's last instruction.
  info symbol $pc - ($halter_level > 0)
end

define halter-climb
  set $halter_level = $halter_own = 0
  while $halter_level < 32
    halter-judge-frame
    if $halter_own
      loop_break
    end
    up-silently
    set $halter_level++
  end
end

define halter-select-own-frame
  frame apply 1 -q -s halter-climb
  if !$halter_own
    set $halter_level = 0
  end
  eval "select-frame %d", $halter_level
end

define halter-show-own-frame
  pipe with language c -- halter-select-own-frame | cat >/dev/null
  frame
end

# ---- Openings

set $halter_is_call = 0

# The argument is the command that follows. The settings spare questions whose answers are known,
# and gdb would print the place in the loader where it stands.
define halter-open
  pipe with exec-file-mismatch off -- with remote trace-status-packet off -- target remote /dev/fd/3 | trap '' INT; grep -i '^warning' | grep -v 'File transfers from remote'
  with pagination off -- $arg0
end

define halter-open-core
  pipe core-file /dev/fd/7/.dump/core | grep -E '^(Core was|Program terminated|warning)'
  with pagination off -- halter-show-own-frame
end
