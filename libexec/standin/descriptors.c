/* An engine reads a process's output until the last copy is closed, so a stand-in keeps none. */
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "libexec/standin/standin.h"

void descriptors_release(int keep, int keep_too)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	DIR *table = opendir("/proc/self/fd");
	struct dirent *entry;
	int64_t fd;

	for (int standard = 0; null >= 0 && standard <= STDERR_FILENO; standard++)
		dup2(null, standard);
	if (!table)
		return;
	while ((entry = readdir(table)))
		if (text_to_int(entry->d_name, &fd) && fd > STDERR_FILENO && fd != keep &&
		    fd != keep_too && fd != dirfd(table))
			close((int)fd);
	closedir(table);
}
