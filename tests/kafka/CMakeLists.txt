add_executable(kafka_cluster cluster.c)
target_link_libraries(kafka_cluster PRIVATE weir_with_kafka)
add_executable(kafka_job job.c)
target_link_libraries(kafka_job PRIVATE weir_with_kafka)

weir_add_python_suite(kafka ENVIRONMENT
    PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli
    WEIR_KAFKA_CLUSTER=$<TARGET_FILE:kafka_cluster>
    WEIR_KAFKA_JOB=$<TARGET_FILE:kafka_job>)
