#include "engine/io/json.h"
#include "engine/io/readers.h"
#include "engine/io/temporary_path.h"

#include <openssl/evp.h>

#include <fstream>

namespace voxcaliper::io {

Loaded readEmbeddedPicture(const Request& request) {
    const Json file = parseJson(withNullForNonFinite(readJsonText(request.path)));
    if (!file.contains("imageData") || !file["imageData"].is_string()) {
        throw Error("It is JSON that holds no picture.");
    }
    const auto& base64 = file["imageData"].get_ref<const std::string&>();
    std::string bytes(base64.size(), '\0');
    const int count = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                      reinterpret_cast<const unsigned char*>(base64.data()),
                                      static_cast<int>(base64.size()));
    const TemporaryPath copy(std::filesystem::temp_directory_path(), {});
    const auto padding = std::ssize(base64) - static_cast<Index>(base64.find_last_not_of('=') + 1);
    if (count <= padding || !std::ofstream(copy.path(), std::ios::binary)
                                 .write(bytes.data(), count - padding)
                                 .flush()) {
        throw count <= padding ? damagedData() : systemError();
    }
    const Format* format = formatInside(copy.path());
    if (format == nullptr || (format->id != FormatId::Png && format->id != FormatId::Jpeg)) {
        throw Error("The picture in it is neither PNG nor JPEG.");
    }
    Loaded loaded = openPicture(*format, {copy.path(), request.options, request.device}).readAll();
    loaded.provenance.files = {request.path};
    return loaded;
}

} // namespace voxcaliper::io
