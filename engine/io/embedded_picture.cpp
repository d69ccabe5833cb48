#include "engine/io/base64.h"
#include "engine/io/json.h"
#include "engine/io/pictures.h"

namespace voxcaliper::io {

Reader openEmbeddedPicture(const Request& request) {
    const std::string text = readJsonText(request.path);
    if (FileDigest* digest = digestOf(request.digests, request.path)) {
        digest->add(0, text, request.device);
    }
    const Json file = parseJsonWithNonFinite(text);
    if (!file.contains("imageData") || !file["imageData"].is_string()) {
        throw Error("It is JSON that holds no picture; open the image that it belongs to instead.");
    }
    std::string bytes = fromBase64(file["imageData"].get_ref<const std::string&>());
    if (bytes.empty()) {
        throw damagedData();
    }
    const bool isPng = bytes.starts_with("\x89PNG");
    if (!isPng && !bytes.starts_with("\xff\xd8\xff")) {
        throw Error("The picture in it is neither PNG nor JPEG; open the original image instead.");
    }
    return followedBy(openPicture(isPng ? FormatId::Png : FormatId::Jpeg,
                                  {request, std::make_shared<std::string>(std::move(bytes))}),
                      [path = request.path](Loaded& loaded) { loaded.provenance.files = {path}; });
}

} // namespace voxcaliper::io
