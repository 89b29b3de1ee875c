// Starts 300 threads, none of which ends before all have started.
import java.util.concurrent.CountDownLatch;

public class Threads {
    public static void main(String[] args) throws InterruptedException {
        var started = new CountDownLatch(300);
        for (int i = 0; i < 300; i++) {
            Thread.ofPlatform().daemon().start(() -> {
                started.countDown();
                try {
                    started.await();
                } catch (InterruptedException e) {
                    throw new IllegalStateException(e);
                }
            });
        }
        started.await();
        System.out.println("300 at once");
    }
}
