#!/bin/bash
# An MPI program under Grid Engine: qsub mpi.sge.sh
#$ -pe mpi 4
#$ -cwd
#$ -V

halter run --mpi "$NSLOTS" -- ./application
