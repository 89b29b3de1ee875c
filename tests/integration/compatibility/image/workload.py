"""What Python programs commonly do. Prints NAME=ok for each part that works."""
import concurrent.futures
import multiprocessing

with concurrent.futures.ThreadPoolExecutor(16) as threads:
    assert sum(threads.map(abs, range(100))) == 4950
print("threads=ok")

with multiprocessing.Pool(2) as pool:
    assert pool.map(abs, [-1, -2]) == [1, 2]
print("pool=ok")
