"""Print the memory that the services of SLOWWAVE_HOME hold. Run it on Linux, a few minutes after `slowwave up`.

The measure is the proportional set size, which divides each shared page among the processes that use it.
"""

from slowwave.home import Home, read_state
from slowwave.services import processes
from slowwave.settings import load_settings

MEGABYTE = 1_000_000

total = count = 0
for pid_file in sorted(Home(load_settings().home).services.glob("*.pid")):
    if process := processes.find(read_state(pid_file)):
        family = [process, *process.children(recursive=True)]
        size = sum(each.memory_full_info().pss for each in family)
        total, count = total + size, count + len(family)
        print(f"{pid_file.stem:12}{size / MEGABYTE:5.0f} MB  {len(family):2} processes")
print(f"{'total':12}{total / MEGABYTE:5.0f} MB  {count:2} processes")
