load relay
load scenarios

setup() { relay_setup webhook; }

@test "a mount publishes everything" { a_mount_publishes_everything; }
@test "a dropped batch is sent again" { a_dropped_batch_is_sent_again; }
@test "a duplicate is applied once" { a_duplicate_is_applied_once; }
@test "batches out of order keep their order" { batches_out_of_order_keep_their_order; }
@test "a killed publisher loses nothing" { a_stopped_publisher_loses_nothing KILL; }
@test "a publisher that is cancelled, or at its time limit, loses nothing" { a_stopped_publisher_loses_nothing TERM; }
@test "a host that is down loses nothing" { a_host_that_is_down_loses_nothing; }
@test "conditions reach the writer" { conditions_reach_the_writer; }
@test "a condition is decided when it is applied" { a_condition_is_decided_when_it_is_applied; }
@test "a rejection reaches the writer, and blocks no other write" { a_rejection_reaches_the_writer_and_blocks_no_other; }
@test "a script can write, and can do no more" { a_script_can_write_and_can_do_no_more; }
@test "a large value goes whole" { a_large_value_goes_whole; }
