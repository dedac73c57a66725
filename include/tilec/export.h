#pragma once

/// The shared library exports what is marked with this, and nothing else.
#define TILEC_API __attribute__((visibility("default")))
