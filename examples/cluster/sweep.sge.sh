#!/bin/bash
# A sweep on four slots of a Grid Engine cluster: qsub sweep.sge.sh
#$ -pe mpi 4
#$ -l h_rt=0:10:00
#$ -cwd
#$ -V

halter run --array 1-20 --keep-order -- expr {} '*' {}
