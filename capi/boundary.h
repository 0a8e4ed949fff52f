// What an extern "C" function needs: the guard, and the converters both ways.
#pragma once

#include "arguments.h"
#include "context.h"
#include "enum_tables.h"
#include "results.h"
