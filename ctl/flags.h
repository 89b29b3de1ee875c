/* A command's options: reading them, and describing them in --help. */
#pragma once

#include "ctl/subcommand.h"

/* `words` start with the command's name. */
bool flags_parse(const struct subcommand *command, int count, char **words, struct request *request,
                 struct error *err);

void flags_show_help(struct arena *arena, const struct subcommand *command);
