#pragma once

// Everything that a binding needs. docs/runtime.md is the guide.

#include "runtime/js/binding.h"
#include "runtime/js/bytes.h"
#include "runtime/js/callback.h"
#include "runtime/js/convert.h"
#include "runtime/js/realm.h"
#include "runtime/js/time.h"
#include "runtime/js/wrapper.h"
