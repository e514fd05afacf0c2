#pragma once

#include "ppclient.h"

extern pp_client *client;

// Throws pp_error() for a negative status.
void ok(int status);

// Runs the ppd that lies beside this program, with `client` connected to it.
class Daemon {
  public:
    explicit Daemon(bool on_gpu);
    Daemon(const Daemon &) = delete;
    ~Daemon();

    // Its greatest resident memory since forget_peak.
    static void forget_peak();
    static double peak_megabytes();
};
