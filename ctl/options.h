/* A command's options: reading them, and describing them in --help. */
#pragma once

#include "ctl/command.h"

/* `words` are those after the command's name, up to a NULL. */
bool options_parse(const struct command *command, const char *const *words, struct request *request,
                   struct error *err);

void options_show_help(struct arena *arena, const struct command *command);
