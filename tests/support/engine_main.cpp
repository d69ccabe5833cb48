#include "tests/support/testing.h"

int main(int argc, char** argv) {
    voxcaliper::io::serveAsDecoderIfAsked(argc, argv);
    const QCoreApplication application(argc, argv);
    return voxcaliper::testing::runNamedSuite(QCoreApplication::arguments());
}
