# An agent's everyday commands. Each starts in the image's empty WORKDIR, and checks its own result.

take() { cp "${@/#//opt/inputs/}" .; }

run_agent_task() {
	take x.deb y.tgz package.json hello.c Makefile
	git init -q
	git add package.json hello.c Makefile
	git commit -qm start
	sh -c 'apt-get install -y ./x.deb && npm install ./y.tgz && make && git commit -am done'
	same "$(x) $(node_modules/.bin/y) $(./hello)" "x y hello"
	same "$(git show --name-only --format=%s | xargs)" "done package.json"
}

run_apt() {
	apt-get install -y /opt/inputs/x.deb
	same "$(x)" x
}

run_npm() {
	take y.tgz package.json
	npm install ./y.tgz
	same "$(npx y)" y
}

run_npm_global() {
	npm install --global /opt/inputs/y.tgz
	same "$(y)" y
}

run_pip() {
	pip install /opt/inputs/z-*.whl
	same "$(python3 -m z)" z
}

run_venv() {
	python3 -m venv .venv
	.venv/bin/pip install /opt/inputs/z-*.whl
	same "$(.venv/bin/python -m z)" z
}

run_python() { same "$(python3 /opt/lane/workload.py | xargs)" "threads=ok pool=ok"; }

run_node() { same "$(node /opt/lane/workload.js | sort | xargs)" "child=ok home=ok http=ok worker=ok"; }

run_make() {
	take hello.c Makefile
	make
	same "$(./hello)" hello
}

run_make_install() {
	take hello.c Makefile
	make install
	same "$(hello)" hello
}

run_cxx() {
	cat >main.cc <<-EOF
		#include <cstdio>
		#include <thread>
		int main() { std::thread([] { std::puts("hello"); }).join(); }
	EOF
	g++ -o main main.cc
	same "$(./main)" hello
}

run_rustc() {
	echo 'fn main() { println!("{}", std::thread::spawn(|| 6 * 7).join().unwrap()); }' >main.rs
	rustc main.rs
	same "$(./main)" 42
}

run_jvm() { same "$(java /opt/lane/Threads.java | tee /dev/stderr)" "300 at once"; }

# Chromium's own sandbox needs user namespaces, which Docker's seccomp profile denies under runc too.
run_chromium() {
	echo '<p id=a></p><script>a.textContent = 6 * 7</script>' >/tmp/page.html
	chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
		--disable-component-update --screenshot=/tmp/page.png --dump-dom file:///tmp/page.html >/tmp/dom
	grep '<p id="a">42</p>' /tmp/dom
	same "$(head -c 4 /tmp/page.png | tail -c 3)" PNG
}

# The author's name is in the image's /root/.gitconfig.
run_git() {
	git config --global alias.last 'log -1 --format=%an:%s'
	git init -q
	git commit -q --allow-empty -m first
	git clone -q . ~/clone
	same "$(git -C ~/clone last)" Agent:first
}

# The archive's files belong to uid 1000, which tar restores only as root.
run_tar() {
	tar -xzf /opt/inputs/tree.tgz
	same "$(stat -c '%a %h %u' tree/file) $(<tree/soft)" "750 2 $((EUID ? EUID : 1000)) content"
}

run_sqlite() {
	sqlite3 data.db 'pragma journal_mode = wal; create table t (n); insert into t values (40), (2)'
	same "$(sqlite3 data.db 'select sum(n) from t')" 42
}

run_ssh_keygen() {
	ssh-keygen -q -N '' -f ~/.ssh/key
	same "$(ssh-keygen -y -f ~/.ssh/key)" "$(<~/.ssh/key.pub)"
}

run_whoami() { same "$(getent passwd "$(whoami)" | cut -d: -f3,6)" "$EUID:$HOME"; }

run_local_bin() {
	local said
	said=$(tool)
	same "$said" tool
}

run_tmux() {
	tmux new-session -d
	# shellcheck disable=SC2016 # the shell in the pane expands it
	tmux send-keys 'echo answer=$((6 * 7))' Enter
	soon sh -c 'tmux capture-pane -p | grep answer=42'
}

run_strace() {
	strace -f -e trace=execve -o /tmp/trace sh -c '/usr/bin/true; :'
	grep 'execve("/usr/bin/true"' /tmp/trace
}

run_ping() { ping -c 1 127.0.0.1 | grep ' 1 received'; }

run_useradd() {
	useradd --create-home new
	same "$(stat -c %U ~new)" new
}

run_chown() {
	touch /tmp/file
	chown dev:dev /tmp/file
	same "$(stat -c %U:%G /tmp/file)" dev:dev
}

run_su() { same "$(su dev -c whoami)" dev; }

run_sudo() { same "$(sudo -n whoami) $(sudo -n -u dev whoami)" "root dev"; }

# The image's USER is dev, whom sudoers allows everything.
run_sudo_as_user() { same "$(sudo -n whoami)" root; }
