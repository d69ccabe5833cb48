# Every part of the core is linked, so that one which needs another library fails here.
add_executable(core_alone core_alone.cpp)
target_link_libraries(core_alone PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,core>")
add_test(NAME core/alone COMMAND core_alone)
