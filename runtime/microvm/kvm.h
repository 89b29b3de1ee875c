/* Whether this node can make a virtual machine. */
#pragma once

#include "base/error.h"

/* Makes an empty one. That a guest will then run in it, only a boot can show. */
bool kvm_check(struct error *err);
