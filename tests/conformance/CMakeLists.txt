foreach(kind scenarios replays)
    add_test(NAME conformance_${kind}
        COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check ${PROJECT_BINARY_DIR}/weir
                --kind ${kind} --timeout 120)
endforeach()
