#include "engine/catalog.h"
#include "engine/graph/placing.h"
#include "engine/registration/registration.h"
#include "engine/sources/phantom.h"
#include "engine/sources/sources.h"
#include "engine/tasks/switching.h"
#include "engine/tasks/task.h"
#include "kernels/registration/field.h"
#include "tests/support/scenes.h"
#include "tests/support/steps.h"
#include "tests/support/waves.h"

using namespace voxcaliper;
using namespace voxcaliper::testing;

class RegistrationTest : public DeviceSuite {
    Q_OBJECT

    const Geometry volume_ = gridOf({61, 54, 35}, {1, 1, 1.5});
    const Geometry picture_ = gridOf({171, 140, 1});

    static Transform transformOf(Steps& steps) {
        return *heldIn<Transform>(steps.value("register.transform"));
    }

    /// Turns, shifts and bends, within the plane of a picture.
    static Vec3 motion(const Geometry& grid, const Vec3& at) {
        return Affine::turn({grid.isVolume() ? 0.1 : 0, 0, 0.2}, grid.centre())(at) +
               Vec3{4 + 2 * std::sin(at[1] / 20), -3 + 2 * std::sin(at[0] / 25), 0};
    }

    static std::vector<Image> bentPair(const Geometry& grid) {
        return {wavesOn(grid, 1, [&](const Vec3& at) { return motion(grid, at); }),
                wavesOn(grid, 1)};
    }

private slots:
    void initTestCase() { openDevice(); }

    void findsAKnownMotionWithTheBitsOfTheCpu() {
        for (const Geometry& grid : {volume_, picture_}) {
            Steps steps(device(), bentPair(grid));
            Steps onCpu(Device(), bentPair(grid));
            steps.add("register", {"moving<image2", "field=true"});
            onCpu.add("register", {"moving<image2", "field=true"});
            const Transform found = transformOf(steps);
            for (const Vec3& aside : {Vec3{}, Vec3{12, -9, 0}, Vec3{-11, 10, 0}}) {
                const Vec3 at = grid.centre() + aside;
                QCOMPARE_LT(length(found(at) - motion(grid, at)), 0.5);
                QCOMPARE_LT(length(found.inverseAt(found(at)) - at), 1e-3);
            }
            QCOMPARE(steps.values("register.image"), onCpu.values("register.image"));
            for (int axis = 0; axis < 2; ++axis) {
                QCOMPARE(valuesOf<float>(steps.image("register.field"), axis),
                         valuesOf<float>(onCpu.image("register.field"), axis));
            }
            QCOMPARE(steps.number("agreement"), onCpu.number("agreement"));
        }
    }

    void aRoughFieldIsUnfolded() {
        const Size3 size{19, 14, 11};
        const Index count = voxelCount(size);
        std::vector<float> rough(3 * count);
        std::ranges::generate(
            rough, [seed = 0]() mutable { return static_cast<float>(5 * phantom::noise(++seed)); });
        const Buffer field = device().upload(rough);
        auto* first = field.data<float>();
        kernels::unfoldField(device(), size, {2, 2, 2}, {first, first + count, first + 2 * count});
        const auto foldsIn = [&](const std::vector<float>& parts) {
            const auto place = [&](const Voxel& at) {
                const Index i = linearIndex(size, at);
                return asPoint(at) * 2 + Vec3{parts[i], parts[count + i], parts[2 * count + i]};
            };
            int folds = 0;
            for (Index i = 0; i < voxelCount({18, 13, 10}); ++i) {
                const auto [x, y, z] = voxelAt({18, 13, 10}, i);
                const Vec3 own = place({x, y, z});
                folds += dot(cross(place({x + 1, y, z}) - own, place({x, y + 1, z}) - own),
                             place({x, y, z + 1}) - own) <= 0
                             ? 1
                             : 0;
            }
            return folds;
        };
        QCOMPARE_GT(foldsIn(rough), 100);
        QCOMPARE(foldsIn(device().download<float>(field)), 0);
    }

    void aFailedFitFeedsNoLaterStep() {
        Steps steps(device(), {wavesOn(picture_, 1), wavesOn(picture_, 2)});
        steps.add("register", {"moving<image2"}).add("transform", {"image<image2"});
        VERIFY_CONTAINS(steps.error(), "could not be registered");
        QVERIFY_THROWS_EXCEPTION(Error, steps.value("transform.image"));
    }

    void aLandmarkCorrectsTheField() {
        Steps steps(device(), {wavesOn(picture_, 1), wavesOn(picture_, 1)});
        steps.add("register", {"moving<image2"})
            .edit({"register", "landmark", {{88, 70, 0}, {80, 70, 0}}});
        QCOMPARE_LT(length(transformOf(steps)({80, 70, 0}) - Vec3{88, 70, 0}), 1.5);
        QCOMPARE_GT(steps.number("least_jacobian"), 0);
    }

    void masksAndPointsFollowTheImage() {
        const Vec3 fixed{70, 60, 0};
        std::vector<Image> images = bentPair(picture_);
        images.push_back(ballMask(picture_, motion(picture_, fixed), 6));
        Steps steps(device(), images);
        steps.add("register", {"moving<image2"}).add("nonzero", {"labels<image3"});
        steps.add("transform_mask", {"transform<register.transform"})
            .add("measure", {"labels<transform_mask.mask"});
        COMPARE_NEAR(steps.column("x").at(0), 70, 0.5);
        steps.add("measure", {"labels<image3", "image<image3"})
            .add("transform_points", {"transform<register.transform"});
        COMPARE_NEAR(steps.column("x").at(0), 70, 0.5);
        COMPARE_NEAR(steps.column("y").at(0), 60, 0.5);
    }

    void theMarginBetweenSurfacesIsTrueOnTwoGrids() {
        const Vec3 centre{30.2, 26.6, 25.9};
        Steps steps(device(),
                    {ballMask(volume_, centre, 9),
                     ballMask(gridOf({80, 80, 60}, {0.8, 0.8, 1}), centre + Vec3{2, 0, 0}, 17)});
        steps.asMasks().add("margin", {"target<nonzero.mask", "zone<nonzero2.mask"});
        COMPARE_NEAR(steps.number("surface_min"), 6, 0.4 * 1.5);
    }

    void aLesionOfTheMovingImageIsRefused() {
        const Image lesion = ballMask(picture_, {80, 70, 0}, 12);
        std::vector<float> marked = valuesOf<float>(wavesOn(picture_, 1));
        std::ranges::transform(marked, valuesOf<float>(lesion), marked.begin(),
                               [](float own, float isIn) { return own + 200 * isIn; });
        Steps steps(device(), {wavesOn(picture_, 1), imageOf(picture_, marked), lesion});
        steps.add("register", {"moving<image2", "region<image3", "method=rigid", "use=around"});
        VERIFY_CONTAINS(steps.error(), "swapped");
        QCOMPARE(steps.set("register.least-agreement=0").error(), "");
    }

    void aClickThatMissesTheLesionFails() {
        const Geometry grid = gridOf({200, 60, 1});
        std::vector<float> values = noise(voxelCount(grid.size), 1);
        std::fill(values.begin() + 4000, values.begin() + 8000, 9.0F);
        Image scan = imageOf(grid, values);
        scan.geometry.unit = "mm";
        Steps steps(device(), {scan});
        steps.add("point_zone").edit({"point_zone", "point", {{100, 30, 0}}});
        VERIFY_CONTAINS(steps.error(), "200 mm long");
        QCOMPARE(steps.set("point_zone.tolerance=2").error(), "");
    }

    void everyStepReadsTheSteadiedTimeLapse() {
        Pipeline added = taskNamed("track").pipeline;
        insertStep(added, operationNamed("steady"));
        Document switched = documentFor("steady", Items({Item{{sampleSource("drift")}}}));
        switched.pipeline.set("steady.method=rigid");
        switchTask(switched, taskNamed("track"), {{"image", SourceKind::Micrograph}});
        for (const Pipeline& pipeline : {added, switched.pipeline}) {
            QCOMPARE(pipeline.step("structure").mainInput(), "steady.image");
            QCOMPARE(pipeline.step("measure").inputs.at("image"), "steady.image");
        }
        QVERIFY(switched.pipeline.step("steady").settings.at("method") == ParamValue("rigid"));
    }

    void filesFindTheirInputsInAnyOrder() {
        const Task& task = taskNamed("ablation");
        Pipeline pipeline = task.pipeline;
        SourceKinds open{{"image", SourceKind::Scan}};
        feedMasks(pipeline, task, open);
        for (const SourceKind& added : SourceKinds{{"image2", SourceKind::Mask},
                                                   {"image3", SourceKind::Scan},
                                                   {"image4", SourceKind::Mask}}) {
            const SourceKinds before = open;
            open.push_back(added);
            feedLaterMasks(pipeline, task, before, open);
        }
        QCOMPARE(pipeline.step("point_target").mainInput(), "image2");
        QCOMPARE(pipeline.step("register").inputs.at("moving"), "image3");
        QCOMPARE(pipeline.step("transform").mainInput(), "image4");
    }
};

TEST_SUITE(RegistrationTest)
#include "registration_test.moc"
