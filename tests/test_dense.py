from threadpoolctl import threadpool_limits

from xlfast import dense


def blas_threads():
    return {library["num_threads"] for library in dense._blas().info()}


def test_blas_has_one_thread_until_the_last_user_leaves():
    with threadpool_limits(2, "blas"):
        with dense.serial_blas():
            with dense.serial_blas():
                pass
            assert blas_threads() == {1}
        assert blas_threads() == {2}
