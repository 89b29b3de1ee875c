/* Writes an archive in cpio's "newc" format, which is what Linux unpacks as its initramfs. */
#pragma once

#include <stdio.h>

#include "base/file.h"

/* Adds an executable file owned by root, and the folders above it. The path is absolute. */
void cpio_add(FILE *archive, const char *path, struct buffer content);

void cpio_end(FILE *archive);
