# Interleaved samples, their medians, and the table. Sourced by tests/bench/run, with $build set.
# shellcheck disable=SC2154

readonly ROUNDS=${ROUNDS:-100} WARM_UP=2 SAMPLES=$TMPDIR/samples

# timed PROGRAM [ARG...]: counts towards the sample that is being taken.
timed() { "$build/tests/bench/stopwatch" "$SAMPLES/${contender:-unused}" "$@" </dev/null; }

# note MICROSECONDS AMOUNT: a whole sample that was taken in another way.
note() { printf '%s %s\n\n' "$1" "$2" >>"$SAMPLES/$contender"; }

# interleave ROUNDS CONTENDER...: calls each function once a round. The order is shuffled, since the
# kernel tears a container down while the next one starts.
interleave() {
	local round contender
	for ((round = -WARM_UP; round < $1; round++)); do
		((round != 0)) || rm "$SAMPLES"/*
		for contender in $(shuf -e "${@:2}"); do
			"$contender"
			echo >>"$SAMPLES/$contender"
		done
	done
}

# median ms|MiB|calls CONTENDER: a sample is a paragraph of calls; its time is their sum.
median() {
	awk -v RS= -v unit="$1" '{
		time = peak = 0
		for (i = 1; i < NF; i += 2) { time += $i; if ($(i + 1) > peak) peak = $(i + 1) }
		print unit == "ms" ? time / 1000 : unit == "MiB" ? peak / 1024 : peak
	}' "$SAMPLES/$2" | sort -g |
		awk '{ value[NR] = $1 } END { print (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2 }'
}

# row TITLE UNIT OURS [BASE [TARGET]]: the target is for the ratio, or without a base for our figure.
row() {
	local base=0
	[[ ${4:--} == - ]] || base=$(median "$2" "$4")
	awk -v title="$1" -v unit="$2" -v ours="$(median "$2" "$3")" -v base="$base" -v target="${5:--}" '
	BEGIN {
		judged = base ? ours / base : ours
		form = unit == "calls" ? "%d %s" : "%.1f %s"
		printf "| %s | %s | %s | %s | %s |\n", title, sprintf(form, ours, unit),
			base ? sprintf(form, base, unit) : "", base ? sprintf("%.2f", judged) : "",
			target == "-" ? "" : target (base ? "" : " " unit) (judged <= target + 0 ? ", met" : ", MISSED")
	}'
}

print_heading() {
	local runtime
	mkdir -p "$SAMPLES"
	echo "$(nproc) CPUs ($(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo)), Linux $(uname -r)," \
		"cgroup $([[ -f /sys/fs/cgroup/cgroup.controllers ]] && echo v2 || echo v1)," \
		"load average $(cut -d' ' -f1 /proc/loadavg), $ROUNDS rounds"
	for runtime in runc crun runsc; do "$runtime" --version | sed -n 1p; done
	printf '\n| Measure | runtier | Base | Ratio | At most |\n|---|--:|--:|--:|---|\n'
}
