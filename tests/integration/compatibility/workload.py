"""What Python programs commonly do. Prints NAME=ok for each part that works."""
import concurrent.futures
import multiprocessing
import subprocess
import sys
import zipfile

with concurrent.futures.ThreadPoolExecutor(16) as threads:
    assert sum(threads.map(abs, range(100))) == 4950
print("threads=ok")

with multiprocessing.Pool(2) as pool:
    assert pool.map(abs, [-1, -2]) == [1, 2]
print("pool=ok")

WHEEL = "/tmp/hello-1-py3-none-any.whl"
with zipfile.ZipFile(WHEEL, "w") as wheel:
    wheel.writestr("hello.py", "print('pip=ok')")
    wheel.writestr("hello-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: hello\nVersion: 1\n")
    wheel.writestr("hello-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
    wheel.writestr("hello-1.dist-info/RECORD", "")
PIP = ["-m", "pip", "install", "--quiet", "--no-index", "--user", "--break-system-packages"]
subprocess.run([sys.executable, *PIP, WHEEL], check=True)
subprocess.run([sys.executable, "-m", "hello"], check=True)
