#include "daemon/log.h"
#include "daemon/server/server.h"
#include "proto/address.h"

#include <stdio.h>
#include <sys/resource.h>
#include <systemd/sd-daemon.h>

static const int handled_signals[] = {SIGTERM, SIGINT, SIGHUP};

struct options {
    char *socket, *config, *cache_directory;
    int threads;
    gboolean no_gpu, private, version;
};

struct daemon {
    struct options options;
    struct services services;
    struct server *server;
    uv_signal_t signals[G_N_ELEMENTS(handled_signals)];
    uv_timer_t watchdog;
};

static void options_done(struct options *options) {
    g_free(options->socket);
    g_free(options->config);
    g_free(options->cache_directory);
}

static bool parse_options(int argc, char **argv, struct options *o) {
    const GOptionEntry entries[] = {
        {"socket", 0, 0, G_OPTION_ARG_FILENAME, &o->socket, "Listen here", "PATH"},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &o->config, "Read limits from this file, and again on SIGHUP",
         "FILE"},
        {"cache-dir", 0, 0, G_OPTION_ARG_FILENAME, &o->cache_directory, "Keep compiled kernels here", "DIR"},
        {"threads", 0, 0, G_OPTION_ARG_INT, &o->threads, "Run CPU work on N threads, not one for each core",
         "N"},
        {"no-gpu", 0, 0, G_OPTION_ARG_NONE, &o->no_gpu, "Use the CPU alone", NULL},
        {"private", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &o->private, NULL, NULL},
        {"version", 0, 0, G_OPTION_ARG_NONE, &o->version, "Print the version", NULL},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context,
                                 "Runs other processes' parallel work on this machine's GPUs and cores.");
    g_option_context_add_main_entries(context, entries, NULL);
    g_autoptr(GError) problem = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &problem))
        log_line(LOG_ERR, "%s", problem->message);
    else if (argc > 1)
        log_line(LOG_ERR, "unexpected argument '%s'", argv[1]);
    else if (o->threads < 0)
        log_line(LOG_ERR, "--threads cannot be negative");
    else
        return true;
    return false;
}

// systemd's ConfigurationDirectory= and CacheDirectory= set these variables.
static char *config_path(const struct options *options) {
    const char *directory = getenv("CONFIGURATION_DIRECTORY");
    if (options->config || !directory)
        return g_strdup(options->config);
    g_autofree char *path = g_build_filename(directory, "ppd.conf", NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? g_steal_pointer(&path) : NULL;
}

static char *cache_path(const struct options *options) {
    const char *given = options->cache_directory ? options->cache_directory : getenv("CACHE_DIRECTORY");
    return given ? g_strdup(given) : g_build_filename(g_get_user_cache_dir(), "ppd", NULL);
}

static int read_settings(const struct options *options, struct settings *settings, struct error *error) {
    g_autofree char *path = config_path(options);
    int status = settings_read(path, settings, error);
    if (options->threads)
        settings->threads = (size_t)options->threads;
    return status;
}

static void reload(struct daemon *daemon) {
    SCOPED_ERROR error = {0};
    struct settings settings;
    if (read_settings(&daemon->options, &settings, &error) < 0) {
        log_line(LOG_ERR, "%s; the old settings stay", error.message);
        return;
    }
    settings_fit(&settings, &daemon->services.devices);
    daemon->services.settings = settings;
    scheduler_set_watchdog(daemon->services.scheduler, (int)settings.watchdog_seconds);
    server_apply_limits(daemon->server);
    log_line(LOG_INFO, "reloaded the settings");
}

static void on_signal(uv_signal_t *handle, int signal) {
    struct daemon *daemon = handle->data;
    if (signal == SIGHUP) {
        reload(daemon);
        return;
    }
    sd_notify(false, "STOPPING=1");
    server_stop(daemon->server, signal == SIGTERM);
}

static void feed_watchdog(uv_timer_t *timer) {
    (void)timer;
    sd_notify(false, "WATCHDOG=1");
}

static void serve(struct daemon *daemon) {
    uv_loop_t *loop = daemon->services.loop;
    for (size_t i = 0; i < G_N_ELEMENTS(handled_signals); i++) {
        uv_signal_init(loop, &daemon->signals[i]);
        daemon->signals[i].data = daemon;
        uv_signal_start(&daemon->signals[i], on_signal, handled_signals[i]);
    }
    uint64_t microseconds;
    uv_timer_init(loop, &daemon->watchdog);
    if (sd_watchdog_enabled(false, &microseconds) > 0)
        uv_timer_start(&daemon->watchdog, feed_watchdog, 0, microseconds / 3000 + 1);
    sd_notify(false, "READY=1");

    uv_run(loop, UV_RUN_DEFAULT); // until the server has stopped

    uv_close((uv_handle_t *)&daemon->watchdog, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(handled_signals); i++)
        uv_close((uv_handle_t *)&daemon->signals[i], NULL);
}

static void prepare_process(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); // compilers are waited for, whatever the parent had chosen
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

static int run(struct daemon *daemon, struct error *error) {
    const struct options *options = &daemon->options;
    struct services *services = &daemon->services;
    int status = read_settings(options, &services->settings, error);
    if (status < 0)
        return status;
    prepare_process();
    // Listening comes first, so that clients queue while the devices open.
    struct listener listener = {.socket = -1};
    if (!options->private && (status = listener_open(&listener, options->socket, error)) < 0)
        return status;

    g_autofree char *cache = cache_path(options);
    status = services_start(services, cache, !options->no_gpu, error);
    if (status == 0 && services->no_gpu.code && !options->private)
        log_line(LOG_INFO, "no GPU: %s", services->no_gpu.message);
    if (status == 0) {
        daemon->server =
            options->private ? server_new_private(services, PRIVATE_SOCKET) : server_new(services, &listener);
        serve(daemon);
    }
    listener_close(&listener);
    services_stop(services);
    g_clear_pointer(&daemon->server, server_free);
    return status;
}

int main(int argc, char **argv) {
    if (argc > 1 && g_str_equal(argv[1], "--compile-cuda"))
        return cuda_compile_main(argc, argv);
    struct daemon daemon = {0};
    SCOPED_ERROR error = {0};
    bool usable = parse_options(argc, argv, &daemon.options);
    if (usable && daemon.options.version)
        puts("ppd " PPD_VERSION);
    else if (usable && run(&daemon, &error) < 0)
        log_line(LOG_ERR, "%s", error.message);
    options_done(&daemon.options);
    return usable ? error.code != 0 : 2;
}
