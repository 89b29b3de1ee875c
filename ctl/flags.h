/* A command's options: reading them, and describing them in --help. */
#pragma once

#include "ctl/subcommand.h"

/* `words` are those after the command's name, up to a NULL. */
bool flags_parse(const struct subcommand *command, const char *const *words,
                 struct request *request, struct error *err);

void flags_show_help(struct arena *arena, const struct subcommand *command);
