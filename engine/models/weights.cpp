#include "engine/models/weights.h"

#include "engine/data/hash.h"
#include "engine/io/formats.h"
#include "engine/io/json.h"
#include "engine/io/replace_file.h"

#include <curl/curl.h>
#include <fmt/format.h>

namespace voxcaliper {

namespace weights {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name, const std::string& otherwise = {}) {
    const char* value = std::getenv(name);
    return value != nullptr && *value != 0 ? value : otherwise;
}

/// The bundled library would look where it was built.
std::string certificateFile() {
    for (const std::string& path :
         {variable("SSL_CERT_FILE"), variable("CURL_CA_BUNDLE"),
          std::string("/etc/ssl/certs/ca-certificates.crt"),
          std::string("/etc/pki/tls/certs/ca-bundle.crt"), std::string("/etc/ssl/ca-bundle.pem")}) {
        if (std::error_code ignored; fs::is_regular_file(path, ignored)) {
            return path;
        }
    }
    return {};
}

struct Transfer {
    const Device& cpu;
    std::size_t expected;
    std::string bytes;
    std::exception_ptr interruption;

    static std::size_t take(char* data, std::size_t /*one*/, std::size_t count, void* self) {
        auto& transfer = *static_cast<Transfer*>(self);
        transfer.bytes.append(data, count);
        return transfer.bytes.size() <= transfer.expected ? count : 0;
    }

    static int report(void* self, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
        auto& transfer = *static_cast<Transfer*>(self);
        try {
            transfer.cpu.checkpoint(static_cast<double>(transfer.bytes.size()) /
                                    static_cast<double>(transfer.expected));
        } catch (...) {
            transfer.interruption = std::current_exception();
        }
        return transfer.interruption ? 1 : 0;
    }
};

/// It stops soon after `expected` bytes. Throws Error with the bare cause.
std::string fetch(const std::string& url, std::size_t expected, const Device& cpu) {
    constexpr long patienceSeconds = 30;
    const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(),
                                                                   curl_easy_cleanup);
    const auto set = [&](CURLoption option, auto value) {
        curl_easy_setopt(curl.get(), option, value);
    };
    Transfer transfer{cpu, expected};
    transfer.bytes.reserve(expected + CURL_MAX_WRITE_SIZE);
    std::array<char, CURL_ERROR_SIZE> cause{};
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "https,http");
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_FAILONERROR, 1L);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, patienceSeconds);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, 10 * patienceSeconds);
    set(CURLOPT_ERRORBUFFER, cause.data());
    set(CURLOPT_WRITEFUNCTION, &Transfer::take);
    set(CURLOPT_WRITEDATA, &transfer);
    set(CURLOPT_NOPROGRESS, 0L);
    set(CURLOPT_XFERINFOFUNCTION, &Transfer::report);
    set(CURLOPT_XFERINFODATA, &transfer);
    if (const std::string certificates = certificateFile(); !certificates.empty()) {
        set(CURLOPT_CAINFO, certificates.c_str());
    }
    const CURLcode code = curl_easy_perform(curl.get());
    if (transfer.interruption) {
        std::rethrow_exception(transfer.interruption);
    }
    if (code != CURLE_OK && code != CURLE_WRITE_ERROR) {
        throw Error(cause[0] != 0 ? cause.data() : curl_easy_strerror(code));
    }
    return std::move(transfer.bytes);
}

void store(const fs::path& path, const std::string& bytes) {
    std::error_code reportedOnWriting;
    fs::create_directories(path.parent_path(), reportedOnWriting);
    io::replaceFile(path, [&](std::ostream& file) { file << bytes; });
}

} // namespace
} // namespace weights

std::filesystem::path Weights::cachedPath() const {
    using namespace weights;
    return fs::absolute(variable("XDG_CACHE_HOME", variable("HOME", ".") + "/.cache")) /
           "voxcaliper/models" / fs::path(repository).filename() / file;
}

bool Weights::isCached() const {
    std::error_code ignored;
    return std::cmp_equal(std::filesystem::file_size(cachedPath(), ignored), bytes);
}

void Weights::download(const Device& cpu) const {
    using namespace weights;
    const std::string url =
        fmt::format("{}/{}/resolve/main/{}", variable("HF_ENDPOINT", "https://huggingface.co"),
                    repository, file);
    std::string contents;
    try {
        contents = fetch(url, bytes, cpu);
        if (sha256OfText(contents) != sha256) {
            throw Error("The file that came does not match its checksum");
        }
    } catch (const Error& cause) {
        throw Error(fmt::format(
            "Cannot download the weights of {}: {}. Check the connection to the internet, or "
            "fetch {} on another computer and choose its folder (--from).",
            label, cause.what(), url));
    }
    store(cachedPath(), contents);
}

void Weights::copyFrom(const std::filesystem::path& folder) const {
    weights::store(cachedPath(), read(folder));
}

std::string Weights::read(const std::filesystem::path& folder) const {
    std::error_code missing;
    const auto path = folder.empty()                                      ? cachedPath()
                      : std::filesystem::is_regular_file(folder, missing) ? folder
                                                                          : folder / file;
    const auto size = std::filesystem::file_size(path, missing);
    if (missing && folder.empty()) {
        throw Error(fmt::format(
            "{} needs its weights, a download of {} MB. Get them with the tool's Download button, "
            "or with \"voxcaliper-cli models get sam\".",
            label, (bytes + 500'000) / 1'000'000));
    }
    return io::namingTheFile("use", path, [&] {
        std::string contents = missing || std::cmp_equal(size, bytes) ? readText(path) : "";
        if (sha256OfText(contents) != sha256) {
            throw Error(
                fmt::format("It does not match the checksum of {} from {}. Download it again.",
                            file, repository));
        }
        return contents;
    });
}

} // namespace voxcaliper
