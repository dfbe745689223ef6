// Only in static programs. A static glibc and OpenSSL still load plug-ins and data from the machine, which were made
// for another version and can crash them, and they answer questions about the machine from the one that built them.
// The linker sends every call of NAME to __wrap_NAME; cmake/dist.cmake lists the names.
#include <iconv.h>
#include <langinfo.h>
#include <netdb.h>
#include <nss.h>
#include <openssl/ssl.h>
#include <strings.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "schema/base/files.hpp"

namespace grinder {
namespace {

// Before other static objects: Asio has one that starts OpenSSL.
[[gnu::constructor(101)]] void keep_to_built_in_code() {
  __nss_configure_lookup("hosts", "files dns");
  for (const char* database : {"services", "passwd", "group"}) __nss_configure_lookup(database, "files");
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
}

// From the banner that libc.so.6 prints when it is run. Empty on a machine with another C library.
std::string installed_glibc_version() {
  constexpr std::string_view lead = " release version ";
  for (const char* directory : {"/lib/" GRINDER_TRIPLET, "/lib64", "/usr/lib64", "/usr/lib", "/lib"}) {
    const std::string library = try_read_file(std::string(directory) + "/libc.so.6", 16 << 20).value_or("");
    const size_t found = library.find(lead);
    if (found == std::string::npos) continue;
    const size_t start = found + lead.size();
    std::string version = library.substr(start, library.find_first_not_of("0123456789.", start) - start);
    if (version.ends_with('.')) version.pop_back();
    return version;
  }
  return "";
}

}  // namespace
}  // namespace grinder

extern "C" {

char* __real_nl_langinfo(nl_item item);
size_t __real_confstr(int name, char* buffer, size_t size);
int __real_getaddrinfo(const char* host, const char* service, const addrinfo* hints, addrinfo** found);

// Some systems leave localhost out of /etc/hosts, since one of their plug-ins knows it.
int __wrap_getaddrinfo(const char* host, const char* service, const addrinfo* hints, addrinfo** found) {
  const int status = __real_getaddrinfo(host, service, hints, found);
  if (status == 0 || host == nullptr || strcasecmp(host, "localhost") != 0) return status;
  return __real_getaddrinfo("127.0.0.1", service, hints, found);
}

// The machine may have no UTF-8 locale. libarchive needs only to hear that names are UTF-8, and then converts nothing.
char* __wrap_setlocale(int /*category*/, const char* /*name*/) {
  return nullptr;
}

const char* __wrap_nl_langinfo(nl_item item) {
  return item == CODESET ? "UTF-8" : __real_nl_langinfo(item);
}

iconv_t __wrap_iconv_open(const char* /*to*/, const char* /*from*/) {
  errno = EINVAL;
  return reinterpret_cast<iconv_t>(-1);
}

// The label glibc= is about what the tests will link to.
size_t __wrap_confstr(int name, char* buffer, size_t size) {
  if (name != _CS_GNU_LIBC_VERSION) return __real_confstr(name, buffer, size);
  return std::snprintf(buffer, size, "glibc %s", grinder::installed_glibc_version().c_str()) + 1;
}

// The trusted authorities on Debian, Ubuntu and Alpine; on Red Hat; and on SUSE.
const char* __wrap_X509_get_default_cert_file() {
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"}) {
    if (access(path, R_OK) == 0) return path;
  }
  return "/etc/ssl/ca-bundle.pem";
}
}
