#include "tests/support/steps.h"

#include <numbers>

using namespace voxcaliper;
using namespace voxcaliper::testing;

class VesselTest : public DeviceSuite {
    Q_OBJECT

    const Geometry grid_ = gridOf({110, 60, 60}, {0.7, 0.7, 1.25});

    Edit ends(const Vec3& from, const Vec3& to) const {
        return {"vessel", "follow", {grid_.indexOf(from), grid_.indexOf(to)}};
    }

private slots:
    void initTestCase() { openDevice(); }

    // A quarter of a ring of radius 50, in the plane y = 20. It narrows from 12 to 7 mm at 30
    // degrees.
    void followsABendAndFindsItsNarrowing() {
        const Image ring = maskWhere(grid_, [](const Vec3& at) {
            const double along = 50 * (std::atan2(at[2], at[0]) - std::numbers::pi / 6);
            return std::hypot(std::hypot(at[0], at[2]) - 50, at[1] - 20) <
                   6 - 2.5 * std::exp(-along * along / 72);
        });
        const auto at = [](double degrees, double radius) {
            const double angle = degrees * std::numbers::pi / 180;
            return Vec3{radius * std::cos(angle), 21, radius * std::sin(angle)};
        };
        Steps steps(device(), {ring});
        steps.add("vessel").edit(ends(at(8, 53), at(80, 47)));
        COMPARE_NEAR(steps.number("min"), 7, 0.3);
        COMPARE_NEAR(steps.number("max"), 12, 0.3);
        COMPARE_NEAR(steps.number("min_at"), 50 * 22 * std::numbers::pi / 180, 2.5);
        COMPARE_NEAR(steps.number("length"), 50 * 72 * std::numbers::pi / 180, 2.5);
    }

    void aSlantedVesselIsNotMeasuredByItsSlices() {
        const Vec3 start{15, 20, 12};
        const Vec3 way = normalised({0.7, 0.05, 0.7});
        Steps steps(device(), {maskWhere(grid_, [&](const Vec3& at) {
                        return length(cross(at - start, way)) < 5;
                    })});
        steps.add("vessel").edit(ends(start + Vec3{4, 0, 0}, start + way * 60));
        COMPARE_NEAR(steps.number("min"), 10, 0.3);
        COMPARE_NEAR(steps.number("max"), 10, 0.3);
    }

    void saysWhyItCannotFollow() {
        Steps steps(device(), {maskWhere(grid_, [](const Vec3& at) {
                        return std::hypot(at[0] - 30, at[1] - 20) < 5 && std::abs(at[2] - 35) > 3;
                    })});
        VERIFY_CONTAINS(steps.add("vessel").error(), "Follow vessel");
        VERIFY_CONTAINS(steps.edit(ends({30, 20, 10}, {60, 20, 60})).error(), "the same segment");
        VERIFY_CONTAINS(steps.edit(ends({30, 20, 10}, {30, 20, 60})).error(), "a gap");
    }
};

TEST_SUITE(VesselTest)
#include "vessel_test.moc"
