int main() {
  int threads = 0;
#pragma omp parallel num_threads(3) reduction(+ : threads)
  ++threads;
  return threads == 3 ? 0 : 1;
}
