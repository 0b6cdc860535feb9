/* Keeps a static command's name look-ups to the two sources that are built into glibc. For any
 * other source in nsswitch.conf it would load the machine's own modules, which belong to another
 * glibc and can crash it. */
#include <netdb.h>
#include <nss.h>
#include <pthread.h>

typedef int resolver(const char *, const char *, const struct addrinfo *, struct addrinfo **);
resolver __real_getaddrinfo, __wrap_getaddrinfo;

static void use_built_in_sources(void)
{
    __nss_configure_lookup("hosts", "files dns");
    __nss_configure_lookup("services", "files");
}

int __wrap_getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
                       struct addrinfo **found)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, use_built_in_sources);
    return __real_getaddrinfo(host, service, hints, found);
}
