#!/bin/bash
# usage: write.sh FORMAT
#
# Has the `halter` on PATH write the farm that test_stores.py expects, into the folder FORMAT here.
# It runs under a made-up host name, in an empty /mnt and with no environment, so the folder tells
# nothing of this machine. Its keys guard nothing.
# shellcheck disable=SC2016 # the tasks' shells expand these
set -euo pipefail
if [[ $(hostname) != node ]]; then
    exec unshare --map-root-user --uts --mount --net \
        bash -c 'hostname node && ip link set lo up && exec "$@"' - "$0" "$@"
fi
target=$(dirname "$(readlink -f "$0")")/$1
mount -t tmpfs tmpfs /mnt
cd /mnt
# A profile names the probes, and their sources.
cp -r "$(dirname "$(command -v halter)")"/../{bin,libexec} .
strip --strip-debug libexec/halter/*.so
export PATH=/mnt/bin:$PATH HALTER_DIR=/mnt/farm TMPDIR=/mnt
job=(--clean-env --cwd /)

halter up --slots 2
halter run "${job[@]}" --name squares --array 0-8:2 -- sh -c 'echo $(({} * {}))'
halter run "${job[@]}" --retries 1 -- \
    sh -c 'seq 5000; echo "try $HALTER_ATTEMPT" >&2; echo noted >>"$HALTER_LOG"; kill -SEGV $$' \
    >/dev/null || true
halter submit "${job[@]}" --agent later --array 0-9 --env GREETING=hello -- printenv GREETING
halter cancel 3.5-8
seq 5000 | halter submit "${job[@]}" --agent later --stdin - -- wc -l

seq 14000 >long
echo short >'a b'
printf 'long\na b\n' >names
halter run --clean-env --each-line names --send {} --fetch count -- \
    sh -c 'wc -l <"$HALTER_INPUT" >count'
printf 'int main(void) {\n    return *(volatile int *)8;\n}\n' >fault.c
cc -g -o fault fault.c
halter run "${job[@]}" --array 0-2 -- /mnt/fault || true
halter run "${job[@]}" --array 0-299 -- true
halter submit "${job[@]}" --after 6 --array 0-9 -- true
halter submit --clean-env --agent later --each-line names --send {} -- wc -l {}
halter submit "${job[@]}" --agent later --after 4 --from - <<'END'
{"command": ["echo", "second"], "after": ["first"], "memory": "64M"}
{"name": "first", "command": ["printenv", "WORD"], "env": {"WORD": "first"}}
END
halter submit "${job[@]}" --agent later --mpi 2 -- printenv HALTER_TASK
cat >pass.c <<'END'
#include <mpi.h>
#include <unistd.h>
int main(void) {
    int rank, ball = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        sleep(1);
        MPI_Send(&ball, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(&ball, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Finalize();
}
END
mpicc.mpich -g -o pass pass.c
halter run "${job[@]}" --mpi 2 --trace --profile -- /mnt/pass
for task in 0 1 2 3; do
    echo "{\"command\": [\"echo\", \"$task\"], \"memory\": \"64M\"}"
done | halter submit "${job[@]}" --agent later --from -
halter cancel 13
halter down

mkdir "$target"
cp -r "$HALTER_DIR"/{farm.db,farm.job*,farm.sent,*.access} "$target"
