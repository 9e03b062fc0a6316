# Starts a task's Python. Bash, not sh: Pipes passes its port in a variable whose name has dots.
# The lines above, added at submission, set $python and $ours.
trap : TERM # Pipes sends it on any failure, and the cause must still be recorded

# As Python's -I, which would also ignore the seed. A user's key may store a string's hash, so all of a
# job's tasks must hash alike; each job has another seed, so that no log can be written to collide.
unset "${!PYTHON@}"
[[ $PWD =~ application_[0-9]*([0-9]{9})_([0-9]+) ]]
export PYTHONHASHSEED=$((10#0${BASH_REMATCH[1]} + 10#0${BASH_REMATCH[2]}))
# Arrow's own allocator and a linear algebra library's threads reserve gigabytes, which YARN may count.
export ARROW_DEFAULT_MEMORY_POOL=system OPENBLAS_NUM_THREADS=1

if [[ -z $python ]]; then
    LD_LIBRARY_PATH=$PWD/$ours/libs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} \
        "$ours/bin/python3" -s -S -B -X utf8 "$ours/start.py"
else
    "$python" -s -B -X utf8 "$ours/start.py"
fi 2>pydoop-jobs.stderr
status=$?

if ((status > 128)); then
    echo "Python was killed by signal $(kill -l "$status") on $HOSTNAME"
elif ((status == 0 || status == 3)); then # 3 means that task.py has said why
    :
elif [[ -f $ours/start.py && ! -x $ours/start.py ]]; then
    echo "Python could not start on $HOSTNAME, where yarn.nodemanager.local-dirs is mounted noexec. Have that"
    echo "option removed, or install pydoop-jobs on the workers and name its Python with --task-python."
else
    echo "Python could not start on $HOSTNAME (status $status). The workers need this machine's processor"
    echo "architecture and a C library as new as its; otherwise use --task-archive or --task-python."
fi >>pydoop-jobs.stderr
cat pydoop-jobs.stderr >&2
: >pydoop-jobs.ended

if ((status != 0)); then
    # The JVM waits for a connection with no time limit. One that closes at once makes it fail now.
    port=$(printenv mapreduce.pipes.command.port || printenv mapreduce_pipes_command_port)
    (: <>"/dev/tcp/127.0.0.1/$port") 2>/dev/null
fi
exit $status
