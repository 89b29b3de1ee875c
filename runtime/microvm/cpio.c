#include "runtime/microvm/cpio.h"

#include <string.h>
#include <sys/stat.h>

static void pad(FILE *archive)
{
	while (ftell(archive) % 4 > 0 && fputc('\0', archive) != EOF)
		continue;
}

static void add_entry(FILE *archive, const char *name, size_t length, mode_t mode,
                      struct buffer content)
{
	/* Inode, mode, uid, gid, links, time, size, four device numbers, name size, checksum. */
	const size_t fields[] = { 0, mode, 0, 0, 1, 0, content.size, 0, 0, 0, 0, length + 1, 0 };

	fputs("070701", archive);
	for (size_t i = 0; i < LENGTH(fields); i++)
		fprintf(archive, "%08zx", fields[i]);
	fwrite(name, 1, length, archive);
	fputc('\0', archive);
	pad(archive);
	if (content.size > 0)
		fwrite(content.data, 1, content.size, archive);
	pad(archive);
}

void cpio_add(FILE *archive, const char *path, struct buffer content)
{
	const char *name = path + 1;

	for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/'))
		add_entry(archive, name, (size_t)(slash - name), S_IFDIR | 0755,
		          (struct buffer){ 0 });
	add_entry(archive, name, strlen(name), S_IFREG | 0755, content);
}

void cpio_end(FILE *archive)
{
	add_entry(archive, "TRAILER!!!", strlen("TRAILER!!!"), 0, (struct buffer){ 0 });
}
